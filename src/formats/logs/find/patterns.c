/*
 * -o logs=PATTERN: a shell pattern, perhaps with folders, in which %r stands for the rank.
 * Without one, ranks are assigned.
 */
#include "formats/logs/find/find.h"

#include <fnmatch.h>
#include <stdio.h>

#define NOT_YET UINT64_MAX

/* Whether a name fits one level of a pattern. Each %r must be `rank`, which the first one sets. */
static bool fits(struct str pattern, struct str name, uint64_t *rank)
{
    char glob[NAME_MAX + 1], front[NAME_MAX + 1];
    const char *mark = str_find(pattern, "%r");
    const size_t before = mark ? (size_t)(mark - pattern.data) : pattern.size;
    snprintf(glob, sizeof glob, "%.*s", (int)before, pattern.data);
    snprintf(front, sizeof front, "%.*s", STR_ARG(name));
    if (!mark)
        return fnmatch(glob, front, 0) == 0;
    /* A wildcard takes none of the rank's digits. */
    const bool after_digit = before && is_digit(pattern.data[before - 1]);
    for (size_t start = name.size; start-- > 0;) {
        struct str rest = str_from(name, start);
        uint64_t number;
        front[start] = '\0';
        if ((start && is_digit(name.data[start - 1]) != after_digit) ||
            !str_take_u64(&rest, &number) || number > HIGHEST_RANK ||
            (*rank != NOT_YET && *rank != number) || fnmatch(glob, front, 0) != 0 ||
            !fits(str_from(pattern, before + 2), rest, &number))
            continue;
        *rank = number;
        return true;
    }
    return false;
}

/* A FIFO that the pattern names is an error, and so an input. A folder may fit by chance. */
static bool may_stand_for_log(const struct listing *listing, const struct listed *item)
{
    return item->type != DT_DIR && item->name[0] != '.' && !is_compressed_copy(listing, item->name);
}

static int descend(struct finder *finder, struct str run, const char *folder, struct str pattern,
                   uint64_t rank, uint32_t *assigned, struct error *err)
{
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    const struct str level = str_take_until(&pattern, '/');
    int result = 0;
    for (size_t i = 0; i < listing->count && result == 0; i++) {
        const struct listed *item = &listing->items[i];
        uint64_t found = rank;
        char path[PATH_MAX];
        if (pattern.size) {
            if (item->type == DT_DIR && fits(level, str_of(item->name), &found) &&
                path_join(path, folder, item->name))
                result = descend(finder, run, path, pattern, found, assigned, err);
        } else if (may_stand_for_log(listing, item) &&
                   (fits(level, input_name(item->name), &found) ||
                    fits(level, str_of(item->name), &found))) {
            result = add_log(finder, run, folder, item->name,
                             found == NOT_YET ? role_of(ROLE_ASSIGNED, (*assigned)++)
                                              : role_of(ROLE_RANK, (uint32_t)found),
                             err);
        }
    }
    return result;
}

static void name_run(struct str pattern, struct buf *name)
{
    while (pattern.size) {
        if (str_take(&pattern, "%r")) {
            buf_char(name, 'N');
        } else {
            buf_char(name, (char)(strchr("/*?[]\\", pattern.data[0]) ? '_' : pattern.data[0]));
            pattern = str_from(pattern, 1);
        }
    }
}

int find_by_patterns(struct finder *finder, struct error *err)
{
    const struct option_list *patterns = &finder->env->options->logs;
    int result = 0;
    for (size_t i = 0; i < patterns->count && result == 0; i++) {
        struct str pattern = str_of(patterns->items[i]);
        str_take(&pattern, "./");
        struct buf name = {0};
        name_run(input_name(pattern.data), &name);
        result = buf_check(&name, err);
        if (result == 0)
            result = descend(finder, buf_str(&name), "", pattern, NOT_YET, &(uint32_t){0}, err);
        buf_release(&name);
    }
    return result;
}
