#include "formats/otfcpt/find.h"

#include "base/codec.h"
#include "base/lines.h"
#include "run/file_names.h"

#include <stdio.h>

enum {
    TAIL_SIZE = 64 * 1024, /* a report is printed last, but a batch system may add to it */
    LONGEST_COMPRESSED = 16 * 1024,
    MOST_OUTPUTS = 1024 /* more than these in one directory are per-rank logs, not jobs */
};

bool otfcpt_parse_name(const char *name, struct otfcpt_name *parsed)
{
    const char *dash = strrchr(name, '-');
    if (!dash)
        return false;
    parsed->prefix = (struct str){name, (size_t)(dash - name)};
    struct str rest = input_name(dash + 1);
    return str_take_u64(&rest, &parsed->processes) && str_take(&rest, "x") &&
           str_take_u64(&rest, &parsed->threads) && str_is(rest, ".txt") &&
           parsed->processes <= UINT32_MAX && parsed->threads <= UINT32_MAX;
}

/* Like slurm-7.out, stdout.log, output_7.txt or job.o7. */
static bool is_named_like_output(const char *name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    static const char *const words[] = {"out", "stdout", "output", "log", "txt"};
    for (const char *at = name; *(at += strcspn(at, letters)); at += strspn(at, letters)) {
        const size_t size = strspn(at, letters);
        if (size == 1 && at[0] == 'o' && is_digit(at[1]))
            return true;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (size == strlen(words[i]) && strncasecmp(at, words[i], size) == 0)
                return true;
    }
    return false;
}

/* A compressed file has no end to seek to, so only a short one is searched. */
static int read_tail(const struct examination *file, struct buf *out, struct error *err)
{
    if (input_load(file->files, file->input, CODEC_MAGIC_SIZE, out, err) < 0)
        return error_code(err);
    const bool compressed = codec_of(buf_str(out));
    const size_t size = (size_t)MIN(file->input->size, TAIL_SIZE);
    out->size = 0;
    if (compressed)
        return size > LONGEST_COMPRESSED
                   ? 0
                   : text_head(file->files, file->input, 4 * TAIL_SIZE, out, err);
    char *room = buf_room(out, size);
    if (!room)
        return FAIL_MEMORY(err);
    out->size = size;
    return input_read(file->files, file->input, room, size, file->input->size - size, err);
}

static int search_tail(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct buf bytes = {0};
    const int result = read_tail(arg, &bytes, err);
    const size_t size = bytes.size;
    char *room = bytes.data;
    bytes.size = 0;
    /* Without its zero bytes, ASCII reads the same in UTF-16. */
    for (size_t i = 0; result == 0 && i < size; i++)
        if (room[i])
            room[bytes.size++] = room[i];
    *(bool *)value = str_find(buf_str(&bytes), "-POP metrics-") ||
                     str_find(buf_str(&bytes), "-CritPath Analysis Tool results:") ||
                     str_find(buf_str(&bytes), "[pop] sere:");
    buf_release(&bytes);
    *cost = sizeof(bool);
    return result;
}

/* 1 if the file ends in a report, else 0. The answer is remembered until the file changes. */
static int has_report(const struct finder *finder, const char *name, struct error *err)
{
    static const struct memo_type type = {sizeof(bool), search_tail, NULL};
    const void *found;
    int result = finder_examine(finder, name, &type, 0, &found, err);
    if (found)
        result = *(const bool *)found;
    memo_put(found);
    return result;
}

static int add_input(struct finder *finder, struct str series, const char *name, struct error *err)
{
    const bool unusable = series.size == 0 || str_is(series, ".") || str_is(series, "..");
    char folder[NAME_MAX + sizeof "pop/_"];
    snprintf(folder, sizeof folder, "pop/%s%.*s", unusable ? "_" : "", STR_ARG(series));
    struct found *run = finder_run(finder, folder, err);
    return run ? finder_add(finder, run, name, 0, err) : error_code(err);
}

static bool is_free_file(const struct finder *finder, const struct listed *item)
{
    return (item->type == DT_REG || item->type == DT_LNK) &&
           !finder_is_claimed(finder, item->name) &&
           !is_compressed_copy(&finder->listing, item->name);
}

/* One real report makes a series. Its empty or damaged siblings then belong to it too. */
static int find_series(struct finder *finder, struct error *err)
{
    const struct listing *listing = &finder->listing;
    struct strtab series = {0};
    struct otfcpt_name name;
    int result = 0;
    for (size_t i = 0; result >= 0 && i < listing->count; i++) {
        const struct listed *item = &listing->items[i];
        if (!otfcpt_parse_name(item->name, &name) || !is_free_file(finder, item) ||
            strtab_find(&series, name.prefix) != STRTAB_NONE)
            continue;
        result = has_report(finder, item->name, err);
        if (result > 0 && strtab_add(&series, name.prefix) == STRTAB_NONE)
            result = FAIL_MEMORY(err);
    }
    for (size_t i = 0; result >= 0 && strtab_count(&series) && i < listing->count; i++) {
        const struct listed *item = &listing->items[i];
        if (otfcpt_parse_name(item->name, &name) && is_free_file(finder, item) &&
            strtab_find(&series, name.prefix) != STRTAB_NONE)
            result = add_input(finder, name.prefix, item->name, err);
    }
    strtab_release(&series);
    return MIN(result, 0);
}

int otfcpt_find(struct finder *finder, struct error *err)
{
    int result = find_series(finder, err);
    size_t outputs = 0, reports = 0;
    for (size_t i = 0; result == 0 && i < finder->listing.count; i++) {
        const struct listed *item = &finder->listing.items[i];
        if (!is_named_like_output(item->name) || !is_free_file(finder, item))
            continue;
        if (++outputs > MOST_OUTPUTS)
            break;
        result = has_report(finder, item->name, err);
        reports += result > 0;
        if (result > 0)
            result = add_input(finder, input_name(item->name), item->name, err);
    }
    if (outputs > MOST_OUTPUTS && reports)
        env_log(finder->env,
                "warning: %s: only the first %d job outputs are searched for POP reports",
                finder->directory[0] ? finder->directory : ".", MOST_OUTPUTS);
    return result;
}
