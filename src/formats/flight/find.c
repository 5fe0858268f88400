/*
 * Dumps have any name, so they are told by their first bytes. Files whose names differ only in
 * numbers are a series: a few of each are looked at, and one dump makes dumps of them all. So an
 * empty or damaged one is reported, and a directory of a thousand logs costs a few reads.
 */
#include "formats/flight/flight.h"

#include "base/codec.h"
#include "base/json.h"
#include "formats/flight/dump.h"
#include "run/file_names.h"
#include "run/worker_files.h"

#include <stdlib.h>

enum {
    HEAD_SIZE = 4096,
    FIRST_KEY_WITHIN = 64, /* bytes */
    TRIED_OF_A_SERIES = 3,
    MOST_EMPTY_OF_A_SERIES = 64,
    MOST_TRIED_IN_VAIN = 1024, /* before the first dump is found */
    SPARSEST_RANKS = 16,
    MOST_NUMBERS = 8 /* in a name; the last ones count */
};

struct series {
    unsigned tried, empty;
    bool is_dump;
};

struct candidate {
    const char *path;
    uint32_t series;
    uint64_t rank; /* UINT64_MAX until it is known */
};

struct search {
    struct finder *finder;
    struct strtab patterns;
    ARRAY(struct series) series; /* by pattern */
    ARRAY(struct candidate) candidates;
    size_t tried;
    bool found;
    struct buf scratch;
    struct arena arena;
};

static bool has_any(struct str text, const char *const *words)
{
    while (*words && !str_find(text, *words))
        words++;
    return *words;
}

/* A trace has a pg_config too, and a log may quote a dump; but neither begins like one. */
static bool begins_like_dump(struct str head)
{
    static const char *const first_keys[] = {"entries",   "version",         "pg_config",
                                             "pg_status", "nccl_comm_state", NULL};
    static const char *const own_keys[] = {"pg_config",      "pg_status",        "seq_id",
                                           "profiling_name", "comm_lib_version", NULL};
    static const char *const frame_keys[] = {"frames", NULL};
    const bool is_pickle = str_starts(head, PICKLE_START);
    if (!is_pickle) {
        str_take(&head, "\xef\xbb\xbf");
        struct json json = json_of(head);
        if (json_peek(&json) != '{' || str_find(head, "traceEvents") ||
            str_find(head, "distributedInfo"))
            return false;
    }
    return has_any((struct str){head.data, MIN(head.size, (size_t)FIRST_KEY_WITHIN)}, first_keys) &&
           (has_any(head, own_keys) ||
            (is_pickle && has_any(head, frame_keys) && str_find(head, "filename")));
}

static int try_file(struct search *search, struct series *series, const char *path,
                    struct error *err)
{
    if (series->is_dump || series->tried == TRIED_OF_A_SERIES ||
        series->empty == MOST_EMPTY_OF_A_SERIES ||
        (!search->found && search->tried >= MOST_TRIED_IN_VAIN))
        return 0;
    search->scratch.size = 0;
    if (finder_peek_text(search->finder, path, HEAD_SIZE, &search->scratch, err) < 0)
        return error_code(err);
    search->tried++;
    series->tried += search->scratch.size != 0;
    series->empty += search->scratch.size == 0;
    series->is_dump = begins_like_dump(buf_str(&search->scratch));
    search->found |= series->is_dump;
    return 0;
}

/* The last global label in a path, as in "rank_3/step_10.pkl"; or UINT64_MAX. */
static uint64_t labelled_rank(const char *path)
{
    uint64_t rank = UINT64_MAX;
    struct rank_label label;
    for (struct str rest = str_of(path); take_rank_label(&rest, &label);)
        if (!label.local)
            rank = label.rank;
    return rank;
}

static int add_candidate(void *arg, const char *path, struct error *err)
{
    struct search *search = arg;
    const struct str name = without_compression_suffix(path);
    search->scratch.size = 0;
    name_pattern(name, &search->scratch);
    if (!search->scratch.failed && !memchr(search->scratch.data, '\0', search->scratch.size))
        return 0; /* it holds no number */
    const struct candidate candidate = {arena_copy(&search->arena, str_of(path)),
                                        strtab_add(&search->patterns, buf_str(&search->scratch)),
                                        labelled_rank(path)};
    if (search->scratch.failed || !candidate.path || candidate.series == STRTAB_NONE ||
        (candidate.series == search->series.count &&
         !ARRAY_PUSH(&search->series, (struct series){0})) ||
        !ARRAY_PUSH(&search->candidates, candidate))
        return FAIL_MEMORY(err);
    return try_file(search, &search->series.items[candidate.series], path, err);
}

/* The number so many places before the name's last; UINT64_MAX if it has no such. */
static uint64_t number_from_end(const char *path, unsigned place)
{
    const struct str name = without_compression_suffix(path);
    for (size_t at = name.size; at-- > 0;) {
        if (!is_digit(name.data[at]) || (at && is_digit(name.data[at - 1])) || place-- > 0)
            continue;
        struct str rest = str_from(name, at);
        uint64_t number;
        return str_take_u64(&rest, &number) ? number : UINT64_MAX;
    }
    return UINT64_MAX;
}

/* Without a label, the rank is the number with the most values; of two such, the smaller. */
static bool number_by_place(struct candidate *candidates, size_t count)
{
    struct map values = {0};
    size_t most = 0;
    uint64_t best_highest = 0;
    unsigned best = 0;
    bool fits = true;
    for (unsigned place = 0; place < MOST_NUMBERS; place++) {
        uint64_t highest = 0;
        map_clear(&values);
        for (size_t i = 0; i < count; i++) {
            const uint64_t number = number_from_end(candidates[i].path, place);
            if (candidates[i].rank == UINT64_MAX && number < MOST_FLIGHT_RANKS) {
                fits &= map_put(&values, number) != NULL;
                highest = MAX(highest, number);
            }
        }
        /* Process ids may take more values than ranks do, but are far above their count.
         * Such a number still beats one that never changes. */
        const bool dense = highest / SPARSEST_RANKS <= values.count || count == 1;
        const size_t score = dense ? 2 * values.count : MIN(values.count, 3);
        if (score > most || (score == most && count > 1 && highest < best_highest)) {
            most = score;
            best_highest = highest;
            best = place;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (candidates[i].rank == UINT64_MAX)
            candidates[i].rank = number_from_end(candidates[i].path, best);
    map_release(&values);
    return fits;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    const int order = compare_naturally(left->path, right->path);
    return order ? order : strcmp(left->path, right->path);
}

static int add_dumps(struct search *search, struct error *err)
{
    struct candidate *dumps = search->candidates.items;
    size_t count = 0;
    for (size_t i = 0; i < search->candidates.count; i++)
        if (search->series.items[dumps[i].series].is_dump)
            dumps[count++] = dumps[i];
    if (!number_by_place(dumps, count))
        return FAIL_MEMORY(err);
    array_sort(dumps, count, sizeof *dumps, compare_candidates);
    struct found *run = finder_run(search->finder, "flight", err);
    for (size_t i = 0; run && i < count; i++)
        if (finder_add(search->finder, run, dumps[i].path,
                       (unsigned)MIN(dumps[i].rank, (uint64_t)MOST_FLIGHT_RANKS), err) < 0)
            return error_code(err);
    return run ? 0 : error_code(err);
}

static bool any_name(struct str name)
{
    return name.size;
}

static bool holds_dump(struct str name, struct str head)
{
    (void)name;
    return begins_like_dump(head);
}

int flight_find(struct finder *finder, struct error *err)
{
    static const struct worker_files dumps = {
        .wants = any_name, .holds = holds_dump, .only_of_ranks = true};
    uint64_t rank;
    if (is_rank_folder_name(path_base(finder->directory), &rank))
        return 0; /* its files belong to the run in its parent */
    struct search search = {finder};
    int result = worker_files_visit(finder, &dumps, add_candidate, &search, err);
    if (result == 0 && search.found)
        result = add_dumps(&search, err);
    strtab_release(&search.patterns);
    free(search.series.items);
    free(search.candidates.items);
    buf_release(&search.scratch);
    arena_release(&search.arena);
    return result;
}
