#include "formats/chrome/heads.h"

#include "base/hash.h"
#include "formats/chrome/reader.h"
#include "run/siblings.h"

#include <stdlib.h>

enum {
    HEAD_SIZE = 64 << 10,
    MOST_EVENTS = 512,
    ENOUGH_IN_COMMON = 3,
    MOST_SUSPECTS = 16,
    MOST_COMPARED = 64
};

struct head {
    uint64_t
        events[MOST_EVENTS]; /* in order; hashes of name and time, since a merge changes pids */
    size_t count;
    double in_file; /* how many events the whole file has, or is likely to have */
    bool whole, has_rank;
    uint32_t rank;
};

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int read_head(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct examination *file = arg;
    struct head *head = value;
    struct problems problems = {0};
    struct reader reader;
    struct written_event event;
    reader_open(&reader, file->files, file->input, HEAD_SIZE, &problems);
    int result;
    while ((result = reader_next(&reader, &event, err)) > 0) {
        const struct str name = field_of(&event, FIELD_NAME)->text;
        double time;
        if (!str_to_double(field_of(&event, FIELD_TS)->text, &time) ||
            str_find(field_of(&event, FIELD_PH)->text, "M"))
            continue;
        head->in_file++;
        if (head->count < MOST_EVENTS)
            head->events[head->count++] =
                hash_bytes(hash_bytes(0, &time, sizeof time), name.data, name.size);
    }
    array_sort(head->events, head->count, sizeof *head->events, compare_hashes);
    head->whole = reader.source.produced < HEAD_SIZE;
    if (!head->whole)
        head->in_file *= (double)file->input->size / (double)MAX(reader.source.offset, 1);
    head->has_rank = reader.facts.has_rank;
    head->rank = reader.facts.rank;
    *cost = sizeof *head;
    reader_close(&reader);
    problems_release(&problems);
    return result;
}

/* Empty for a file that cannot be read. */
static int head_of(const struct finder *finder, const char *path, struct head *head,
                   struct error *err)
{
    static const struct memo_type type = {sizeof(struct head), read_head};
    const void *known;
    const int result = finder_examine(finder, path, &type, 0, &known, err);
    *head = known ? *(const struct head *)known : (struct head){0};
    memo_put(known);
    return result;
}

int traces_overlap(const struct finder *finder, const char *a, const char *b, struct error *err)
{
    struct head first, second;
    if (head_of(finder, a, &first, err) < 0 || head_of(finder, b, &second, err) < 0)
        return error_code(err);
    return !first.has_rank || !second.has_rank ? OVERLAP_UNKNOWN
           : first.rank == second.rank         ? OVERLAP_NO
                                               : OVERLAP_YES;
}

static bool has_events_of(const struct head *whole, const struct head *part)
{
    size_t common = 0;
    for (size_t i = 0; i < part->count; i++)
        common += bsearch(&part->events[i], whole->events, whole->count, sizeof *whole->events,
                          compare_hashes) != NULL;
    return common && common >= MIN(part->count, ENOUGH_IN_COMMON);
}

/*
 * A copy has the events of other files, and as many as those have together. In the head of a long
 * one there may be only one rank's. It is compared with the files that have siblings, if any do.
 */
static int judge(const struct finder *finder, struct trace_file *suspect,
                 const struct trace_file *files, size_t count, bool any_siblings, struct error *err)
{
    struct head own, other;
    if (head_of(finder, suspect->path, &own, err) < 0)
        return error_code(err);
    size_t held = 0;
    double together = 0, most = 0;
    const size_t compared = MIN(count, MOST_COMPARED);
    for (size_t i = 0; i < compared && own.count; i++) {
        const struct trace_file *file = &files[i * count / compared];
        if (file == suspect || file->is_copy || file->has_siblings != any_siblings)
            continue;
        if (head_of(finder, file->path, &other, err) < 0)
            return error_code(err);
        if (has_events_of(&own, &other)) {
            held++;
            together += other.in_file;
            most = MAX(most, other.in_file);
        }
    }
    suspect->is_copy = own.whole ? held >= 2 && own.in_file >= together
                                 : held && own.in_file >= MAX(0.75 * together, 1.25 * most);
    return 0;
}

static int note_set(void *arg, const struct sibling_set *set, struct error *err)
{
    for (size_t i = 0; i < set->count && set->count >= 2; i++)
        if (strtab_add(arg, str_of(set->items[i].path)) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    return 0;
}

static int find_siblings(struct trace_file *files, size_t count, bool *any, struct error *err)
{
    struct strtab in_sets = {0};
    struct sibling_search search = {.each = note_set, .arg = &in_sets};
    for (size_t i = 0; i < count; i++)
        siblings_offer(&search, files[i].path);
    const int result = siblings_sort(&search, err);
    for (size_t i = 0; i < count; i++)
        files[i].has_siblings = strtab_find(&in_sets, str_of(files[i].path)) != STRTAB_NONE;
    *any = strtab_count(&in_sets) > 0;
    siblings_release(&search);
    strtab_release(&in_sets);
    return result;
}

int mark_merged_copies(const struct finder *finder, struct trace_file *files, size_t count,
                       struct error *err)
{
    if (count < 3)
        return 0;
    bool any_siblings;
    int result = find_siblings(files, count, &any_siblings, err);
    for (size_t i = 0, suspects = 0; i < count && suspects < MOST_SUSPECTS && result == 0; i++) {
        if (files[i].has_siblings)
            continue;
        suspects++;
        result = judge(finder, &files[i], files, count, any_siblings, err);
    }
    return result;
}
