#include "formats/tau/trace/edf.h"

#include "base/clock.h"
#include "base/lines.h"
#include "formats/tau/trace/record.h"
#include "run/memory_limit.h"

#include <inttypes.h>
#include <stdlib.h>

/* Nothing is escaped, so the name runs from the first quote to the last. */
static bool parse_line(struct str text, struct edf_line *line)
{
    int64_t id, tag;
    if (!str_to_i64(str_take_word(&text), &id) || id < 0 || id > INT32_MAX)
        return false;
    line->group = str_take_word(&text);
    if (!str_to_i64(str_take_word(&text), &tag) || tag < INT32_MIN || tag > INT32_MAX)
        return false;
    text = str_trim(text);
    const char *last_quote = str_take(&text, "\"") ? memrchr(text.data, '"', text.size) : NULL;
    if (!last_quote)
        return false;
    line->id = (int32_t)id;
    line->tag = (int32_t)tag;
    line->name = (struct str){text.data, (size_t)(last_quote - text.data)};
    line->kind = str_trim(str_from(text, line->name.size + 1));
    return true;
}

static bool is_known_kind(struct str kind)
{
    return str_is(kind, "EntryExit") || str_is(kind, "TriggerValue") || str_is(kind, "none") ||
           str_is(kind, "par");
}

struct reading {
    const struct env *env;
    struct edf *edf;
    const char *path;
    bool has_header;
    uint64_t announced, seen;
};

/* Points `text` at a copy that lives as long as the edf. */
static int keep_text(const struct reading *reading, struct str *text, struct error *err)
{
    struct edf *edf = reading->edf;
    text->data = arena_copy(&edf->arena, *text);
    if (!text->data)
        return FAIL_MEMORY(err);
    return memory_check(reading->env, "the names in TAU's edf files",
                        edf->arena.cost + edf->lines.count * sizeof(struct edf_line), err);
}

static void move_line(struct edf_line *line, const char *from, const char *to)
{
    line->group.data = to + (line->group.data - from);
    line->name.data = to + (line->name.data - from);
    line->kind.data = to + (line->kind.data - from);
}

static int take_line(struct reading *reading, const struct lines *lines, struct error *err)
{
    struct edf *edf = reading->edf;
    struct str rest = str_trim(lines->text);
    if (rest.size == 0)
        return 0;
    uint64_t count;
    if (!reading->has_header && str_to_u64(str_take_word(&rest), &count) &&
        str_is(str_trim(rest), "dynamic_trace_events")) {
        reading->has_header = true;
        reading->announced = count;
        return 0;
    }
    const bool is_comment = str_starts(str_trim(lines->text), "#");
    struct edf_line line;
    const bool valid = !is_comment && parse_line(lines->text, &line);
    struct str text = lines->text;
    if ((valid || is_comment) && keep_text(reading, &text, err) < 0)
        return error_code(err);
    if (is_comment) {
        edf->comment = lines->ended ? str_trim(text) : edf->comment;
        return 0;
    }
    if (valid)
        move_line(&line, lines->text.data, text.data);
    if (!lines->ended && !(valid && is_known_kind(line.kind))) {
        edf->cut_short = true;
        return 0;
    }
    reading->seen++;
    if (valid)
        return ARRAY_PUSH(&edf->lines, line) ? 0 : FAIL_MEMORY(err);
    problems_add(&edf->problems, SEVERITY_ERROR, reading->path, AT_LINE(lines->number),
                 "expected an event's definition: ID GROUP TAG \"NAME\" KIND");
    return 0;
}

static int read_once(struct edf *edf, struct env *env, const struct input *input, struct error *err)
{
    struct reading reading = {env, edf, input->path};
    struct lines lines;
    lines_open(&lines, &env->files, input);
    int result;
    while ((result = lines_next(&lines, err)) > 0 &&
           (result = take_line(&reading, &lines, err)) == 0)
        continue;
    const uint64_t last_line = lines.number;
    lines_close(&lines);
    if (result < 0)
        return run_blame(input, err, &edf->problems);

    /* TAU counts one event that it does not write. Its own last line then shows the file whole. */
    if (reading.seen + 1 == reading.announced && edf->lines.count &&
        edf->lines.items[edf->lines.count - 1].id >= TAU_ID_RECV)
        reading.announced--;
    edf->cut_short |= reading.has_header ? reading.seen < reading.announced : reading.seen == 0;
    if (edf->cut_short && reading.has_header)
        problems_add(&edf->problems, SEVERITY_UNFINISHED, input->path, AT_LINE(last_line),
                     "is cut short: it defines %" PRIu64 " of its %" PRIu64 " events", reading.seen,
                     reading.announced);
    else if (edf->cut_short)
        problems_add(&edf->problems, SEVERITY_UNFINISHED, input->path, NOWHERE,
                     "is empty or cut short, and defines no event");
    else if (!reading.has_header)
        problems_add(&edf->problems, SEVERITY_ERROR, input->path, AT_LINE(1),
                     "expected a first line like '12 dynamic_trace_events'");
    edf->whole = !edf->cut_short && edf->problems.count == 0;
    return 0;
}

/* A running TAU empties the file to write it anew, and a moment later it is longer than before. */
int edf_read(struct edf *edf, struct env *env, const struct input *input, struct error *err)
{
    int result = read_once(edf, env, input, err);
    for (int64_t pause = 5 * MILLISECOND; result == -ESTALE && pause < SECOND / 8; pause *= 2) {
        const struct timespec moment = ns_timespec(pause);
        nanosleep(&moment, NULL);
        edf_release(edf);
        result = read_once(edf, env, input, err);
    }
    return result;
}

void edf_release(struct edf *edf)
{
    free(edf->lines.items);
    problems_release(&edf->problems);
    arena_release(&edf->arena);
    *edf = (struct edf){0};
}
