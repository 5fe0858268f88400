/*
 * Files whose names differ only in one number. Each number in a name puts the file in a series.
 * Series that are something else than ranks are ruled out, and each file joins its best one.
 */
#include "formats/logs/find/find.h"

#include "base/hash.h"
#include "base/words.h"
#include "formats/logs/find/is_log.h"

#include <stdio.h>
#include <stdlib.h>

#define HIGHEST_PID (1U << 22)

/* How strongly a name suggests that a series' numbers are ranks. */
enum evidence {
    NO_RANKS,
    FROM_AN_ID, /* they start as high as pids do */
    FROM_A_LOW_NUMBER,
    FROM_ZERO,
    CALLED_RANKS
};

struct series {
    struct str before, after; /* the number */
    uint32_t lowest, highest;
    enum evidence evidence;
};

struct member {
    const char *name;
    uint32_t number;
    size_t series;
};

struct search {
    struct finder *finder;
    struct map by_name; /* to 1 + an index of `series` */
    ARRAY(struct series) series;
    ARRAY(struct member) members; /* a file's are side by side */
};

static bool join_series(struct search *search, const char *name, struct str before, uint32_t number,
                        struct str after)
{
    const uint64_t key =
        hash_bytes(hash_bytes(before.size, before.data, before.size), after.data, after.size);
    uint64_t *slot = map_put(&search->by_name, key);
    if (!slot)
        return false;
    if (!*slot) {
        if (!ARRAY_PUSH(&search->series, (struct series){before, after, number, number}))
            return false;
        *slot = search->series.count;
    }
    struct series *series = &search->series.items[*slot - 1];
    series->lowest = MIN(series->lowest, number);
    series->highest = MAX(series->highest, number);
    return ARRAY_PUSH(&search->members, (struct member){name, number, *slot - 1});
}

/* The length of a date like 2025-03-04 at the front, with the time that may follow it; or 0. */
static size_t date_size(const char *text)
{
    static const char *const shapes[] = {"2099-99-99-99-99-99", "2099-99-99-99-99", "2099-99-99",
                                         "20999999-999999"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t size = 0;
        for (char c; (c = shapes[i][size]) && text[size]; size++)
            if (c == '9'   ? !is_digit(text[size])
                : c == '-' ? !strchr("-_.:T", text[size])
                           : c != text[size])
                break;
        if (!shapes[i][size] && !is_digit(text[size]))
            return size;
    }
    return 0;
}

static bool add_file(struct search *search, const char *name)
{
    const struct str whole = input_name(name);
    for (struct str rest = whole; rest.size;) {
        const struct str before = {name, whole.size - rest.size};
        uint64_t number;
        const size_t skipped = is_digit(rest.data[0]) ? date_size(rest.data) : 1;
        if (skipped || !str_take_u64(&rest, &number))
            rest = str_from(rest, skipped ? skipped : strspn(rest.data, "0123456789"));
        else if (number <= HIGHEST_RANK &&
                 !join_series(search, name, before, (uint32_t)number, rest))
            return false;
    }
    return true;
}

static bool exists(const struct search *search, struct str front, struct str back)
{
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s%.*s", STR_ARG(front), STR_ARG(back));
    return listing_find(&search->finder->listing, name);
}

/* Drops a "." or the like from the end. */
static bool take_last_separator(struct str *text)
{
    if (!text->size || !strchr("._-", text->data[text->size - 1]))
        return false;
    text->size--;
    return true;
}

static bool is_rotated(const struct search *search, const struct series *series)
{
    /* Older copies of each rank's log: train.N.log.1 */
    struct str after = series->after, before = series->before;
    uint64_t age;
    if (take_last_number(&after, &age) && age && age < LOWEST_ID && str_ends(after, ".log."))
        return true;
    /* Rotation counts from 1, and leaves the newest without a number. */
    return series->lowest > 0 && take_last_separator(&before) &&
           (exists(search, before, series->after) ||
            (!series->after.size && str_ends(before, ".log")));
}

static bool counts_jobs(const struct series *series)
{
    struct str before = series->before;
    uint64_t job;
    if (str_take(&before, "slurm-") &&
        (!before.size || (str_take_u64(&before, &job) && str_is(before, "_"))))
        return true; /* sbatch's own names, for jobs and for the jobs of an array */
    if (series->lowest < LOWEST_ID)
        return false;
    before = series->before;
    return series->lowest > HIGHEST_PID ||
           word_is_among(extension_of(series->after), " out err ") || str_ends(before, ".o") ||
           str_ends(before, ".e") || str_find(before, "job") || str_find(before, "slurm");
}

static enum evidence evidence_of(const struct search *search, const struct series *series)
{
    if (series->lowest == series->highest || is_rotated(search, series))
        return NO_RANKS;
    struct str before = series->before;
    take_last_separator(&before);
    if (before.size >= 4 && word_is_among(str_from(before, before.size - 4), " rank "))
        return CALLED_RANKS;
    if (counts_jobs(series))
        return NO_RANKS;
    if (series->lowest >= LOWEST_ID)
        return FROM_AN_ID;
    return series->lowest ? FROM_A_LOW_NUMBER : FROM_ZERO;
}

/* Leaves each file in one series at most. Between equals, the later number is the rank. */
static void choose_series(struct search *search)
{
    for (size_t i = 0; i < search->series.count; i++)
        search->series.items[i].evidence = evidence_of(search, &search->series.items[i]);
    struct member *members = search->members.items;
    size_t kept = 0;
    for (size_t i = 0; i < search->members.count; i++) {
        const enum evidence evidence = search->series.items[members[i].series].evidence;
        if (evidence == NO_RANKS)
            continue;
        if (!kept || members[kept - 1].name != members[i].name)
            members[kept++] = members[i];
        else if (evidence >= search->series.items[members[kept - 1].series].evidence)
            members[kept - 1] = members[i];
    }
    search->members.count = kept;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->series != b->series)
        return COMPARE(a->series, b->series);
    return a->number != b->number ? COMPARE(a->number, b->number) : strcmp(a->name, b->name);
}

static int add_series(const struct search *search, const struct member *members, size_t count,
                      struct error *err)
{
    const char **names = array_new(count, sizeof *names);
    if (!names)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        names[i] = members[i].name;
    const int verdict = are_logs(search->finder, names, count, err);
    free(names);
    if (verdict <= 0)
        return verdict;
    const struct series *series = &search->series.items[members->series];
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*sN%.*s", STR_ARG(series->before), STR_ARG(series->after));
    for (size_t i = 0; i < count; i++)
        if (add_log(search->finder, str_of(name), "", members[i].name,
                    role_of(ROLE_RANK, members[i].number), err) < 0)
            return error_code(err);
    return 0;
}

int find_numbered(struct finder *finder, struct error *err)
{
    struct search search = {finder};
    int result = 0;
    for (size_t i = 0; i < finder->listing.count && result == 0; i++) {
        const struct listed *item = &finder->listing.items[i];
        if (!finder_is_claimed(finder, item->name) && may_be_log(&finder->listing, item) &&
            !is_named_as_no_log(input_name(item->name)) && !add_file(&search, item->name))
            result = FAIL_MEMORY(err);
    }
    choose_series(&search);
    const struct member *members = search.members.items;
    array_sort(search.members.items, search.members.count, sizeof *members, compare_members);
    for (size_t first = 0, end = 0; first < search.members.count && result == 0; first = end) {
        while (end < search.members.count && members[end].series == members[first].series)
            end++;
        if (end - first >= 2)
            result = add_series(&search, members + first, end - first, err);
    }
    map_release(&search.by_name);
    free(search.series.items);
    free(search.members.items);
    return result;
}
