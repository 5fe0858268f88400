#include "run/problem.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/strtab.h"

#include <stdlib.h>

static void append(struct problems *problems, struct problem problem, struct str file,
                   struct str message)
{
    problem.file = malloc(file.size + message.size + 2);
    if (!problem.file || !ARRAY_RESERVE(problems, 1)) {
        free(problem.file);
        problems->failed = true;
        return;
    }
    char *text = mempcpy(problem.file, file.data, file.size);
    *text++ = '\0';
    for (size_t i = 0; i < message.size; i++)
        text[i] = (char)(message.data[i] ? message.data[i] : '?');
    text[message.size] = '\0';
    problem.message = text;
    problems->items[problems->count++] = problem;
}

void problems_add(struct problems *problems, enum severity severity, const char *file,
                  struct position position, const char *format, ...)
{
    struct problem *last = problems->count ? &problems->items[problems->count - 1] : NULL;
    problems->streak = last && strcmp(last->file, file) == 0 ? problems->streak + 1 : 0;
    if (last && problems->streak > MOST_PROBLEMS_OF_A_FILE) {
        last->severity = MIN(last->severity, severity);
        return;
    }
    struct buf message = {0};
    if (problems->streak == MOST_PROBLEMS_OF_A_FILE) {
        buf_printf(&message, "has more problems from here on; only the first %d are listed",
                   MOST_PROBLEMS_OF_A_FILE);
    } else {
        va_list args;
        va_start(args, format);
        buf_vprintf(&message, format, args);
        va_end(args);
    }
    problems->failed |= message.failed;
    append(problems, (struct problem){.severity = severity, .position = position}, str_of(file),
           buf_str(&message));
    buf_release(&message);
}

void problems_join(struct problems *problems, const struct problems *more)
{
    problems->failed |= more->failed;
    problems->streak = 0;
    for (size_t i = 0; i < more->count; i++)
        append(problems, more->items[i], str_of(more->items[i].file),
               str_of(more->items[i].message));
}

void problems_join_distinct(struct problems *problems, const struct problems *more)
{
    struct strtab seen = {0};
    struct buf line = {0};
    for (size_t i = 0; i < more->count && !line.failed; i++) {
        const struct problem *problem = &more->items[i];
        const uint32_t known = strtab_count(&seen);
        line.size = 0;
        problem_format(problem, &line);
        line.failed |= strtab_add(&seen, buf_str(&line)) == STRTAB_NONE;
        if (strtab_count(&seen) > known)
            problems_add(problems, problem->severity, problem->file, problem->position, "%s",
                         problem->message);
    }
    problems->failed |= line.failed || more->failed;
    strtab_release(&seen);
    buf_release(&line);
}

void problems_truncate(struct problems *problems, size_t count)
{
    while (problems->count > count)
        free(problems->items[--problems->count].file);
    problems->streak = count ? count - 1 : 0;
}

int problems_check(const struct problems *problems, struct error *err)
{
    return problems->failed ? FAIL_MEMORY(err) : 0;
}

size_t problems_count(const struct problems *problems, enum severity severity)
{
    size_t count = 0;
    for (size_t i = 0; i < problems->count; i++)
        count += problems->items[i].severity == severity;
    return count;
}

size_t problems_cost(const struct problems *problems)
{
    const size_t typical_text = 160;
    return problems->capacity * sizeof *problems->items + problems->count * typical_text;
}

void problems_pack(const struct problems *problems, struct buf *out)
{
    out->failed |= problems->failed;
    pack_u64(out, problems->count);
    for (size_t i = 0; i < problems->count; i++) {
        const struct problem *problem = &problems->items[i];
        pack_u64(out, problem->severity);
        pack_u64(out, problem->position.unit);
        pack_u64(out, problem->position.value);
        pack_bytes(out, problem->file, strlen(problem->file));
        pack_bytes(out, problem->message, strlen(problem->message));
    }
}

void problems_unpack(struct problems *problems, struct unpacker *in)
{
    for (size_t left = unpack_count(in, 5 * sizeof(uint64_t)); left && !in->failed; left--) {
        uint64_t numbers[3];
        unpack(in, numbers, sizeof numbers);
        const struct str file = unpack_bytes(in);
        const struct str message = unpack_bytes(in);
        in->failed |= numbers[0] > SEVERITY_NOTE || numbers[1] > POSITION_LINE;
        struct problem problem = {.position.value = numbers[2]};
        problem.severity = (enum severity)(numbers[0] % 3);
        problem.position.unit = (unsigned)(numbers[1] % 3);
        append(problems, problem, file, message);
    }
    in->failed |= problems->failed;
}

void problems_release(struct problems *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        free(problems->items[i].file);
    free(problems->items);
    *problems = (struct problems){0};
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"error", "unfinished", "note"};
    return names[severity];
}

void position_format(struct position position, struct buf *out)
{
    if (position.unit == POSITION_NONE)
        return;
    buf_text(out, position.unit == POSITION_BYTE ? "byte " : "line ");
    buf_u64(out, position.value);
}

void problem_format(const struct problem *problem, struct buf *out)
{
    buf_printf(out, "%s: ", severity_name(problem->severity));
    escape_plain(out, str_of(problem->file));
    buf_text(out, problem->file[0] ? ": " : "");
    position_format(problem->position, out);
    buf_text(out, problem->position.unit == POSITION_NONE ? "" : ": ");
    escape_plain(out, str_of(problem->message));
}
