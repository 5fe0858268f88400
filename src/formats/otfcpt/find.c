#include "formats/otfcpt/find.h"

#include <stdio.h>

enum {
    TAIL_SIZE = 64 * 1024, /* a report is printed last, but a batch system may add to it */
    MOST_OUTPUTS = 1024    /* more than these in one directory are per-rank logs, not jobs */
};

bool otfcpt_parse_name(const char *name, struct otfcpt_name *parsed)
{
    const char *dash = strrchr(name, '-');
    if (!dash)
        return false;
    parsed->prefix = (struct str){name, (size_t)(dash - name)};
    struct str rest = str_of(dash + 1);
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

struct tail {
    struct files *files;
    const struct input *input;
};

static int search_tail(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct tail *tail = arg;
    const size_t size = (size_t)MIN(tail->input->size, TAIL_SIZE);
    struct buf bytes = {0};
    char *room = buf_room(&bytes, size);
    const int result =
        room ? input_read(tail->files, tail->input, room, size, tail->input->size - size, err)
             : FAIL_MEMORY(err);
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
    char path[PATH_MAX];
    if (!path_join(path, finder->directory, name))
        return 0;
    struct input input = {.path = path};
    int result = input_stat(&finder->env->files, &input, err);
    if (result == 0 && input.size) {
        const struct tail tail = {&finder->env->files, &input};
        const bool *found =
            memo_get(finder->env->models, &type, input_hash(0, &input), &tail, NULL, err);
        if (found)
            result = *found;
        else if (!input_is_unreadable(err) && err->code != ESTALE)
            result = error_code(err);
        memo_put(found);
    }
    input_release(&input);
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
    return (item->type == DT_REG || item->type == DT_LNK) && !finder_is_claimed(finder, item->name);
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
            result = add_input(finder, str_of(item->name), item->name, err);
    }
    if (outputs > MOST_OUTPUTS && reports)
        env_log(finder->env,
                "warning: %s: only the first %d job outputs are searched for POP reports",
                finder->directory[0] ? finder->directory : ".", MOST_OUTPUTS);
    return result;
}
