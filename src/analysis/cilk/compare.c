#include "analysis/cilk/compare.h"

#include <stdlib.h>

/* Walks one recording's steals, a pedigree at a time. */
struct side {
    const struct cilk_recording *recording;
    size_t next;
    ARRAY(const struct cilk_record *) steals; /* of the current pedigree */
};

static const char *next_key(struct side *side)
{
    const struct cilk_recording *recording = side->recording;
    for (; side->next < recording->record_count; side->next++)
        if (recording->order[side->next]->type == CILK_STEAL)
            return recording->order[side->next]->key;
    return NULL;
}

static int compare_workers(const struct cilk_record *a, const struct cilk_record *b)
{
    return a->worker != b->worker ? COMPARE(a->worker, b->worker) : COMPARE(a->victim, b->victim);
}

static int compare_steals(const void *left, const void *right)
{
    const struct cilk_record *const *a = left, *const *b = right;
    const int order = compare_workers(*a, *b);
    return order ? order : COMPARE((*a)->line, (*b)->line);
}

static bool take_steals(struct side *side, const char *key)
{
    side->steals.count = 0;
    for (const char *own; (own = next_key(side)) && strcmp(own, key) == 0; side->next++)
        if (!ARRAY_PUSH(&side->steals, side->recording->order[side->next]))
            return false;
    array_sort(side->steals.items, side->steals.count, sizeof *side->steals.items, compare_steals);
    return true;
}

/* Removes the steals that both sides have, and counts them. */
static size_t cancel_equals(struct side *a, struct side *b)
{
    size_t i = 0, j = 0, same = 0;
    while (i < a->steals.count || j < b->steals.count) {
        const int order = i == a->steals.count ? 1
                          : j == b->steals.count
                              ? -1
                              : compare_workers(a->steals.items[i], b->steals.items[j]);
        if (order < 0)
            a->steals.items[i - same] = a->steals.items[i];
        if (order > 0)
            b->steals.items[j - same] = b->steals.items[j];
        i += order <= 0;
        j += order >= 0;
        same += order == 0;
    }
    a->steals.count -= same;
    b->steals.count -= same;
    return same;
}

static bool compare_pedigree(struct cilk_comparison *comparison, struct side sides[static 2],
                             const char *key)
{
    if (!take_steals(&sides[0], key) || !take_steals(&sides[1], key))
        return false;
    comparison->same += cancel_equals(&sides[0], &sides[1]);
    for (size_t i = 0; i < MAX(sides[0].steals.count, sides[1].steals.count); i++) {
        struct cilk_difference difference = {0};
        for (size_t side = 0; side < 2; side++)
            if (i < sides[side].steals.count)
                difference.steals[side] = sides[side].steals.items[i];
        comparison->only[0] += !difference.steals[1];
        comparison->only[1] += !difference.steals[0];
        if (!ARRAY_PUSH(&comparison->differences, difference))
            return false;
    }
    if (comparison->differences.count == 0)
        comparison->same_before = comparison->same;
    return true;
}

static int build_comparison(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct cilk_comparison *comparison = value;
    struct scope scope = *(const struct scope *)arg;
    comparison->sides[0] = cilk_recording_get(&scope, err);
    scope.run = scope.against;
    comparison->sides[1] = comparison->sides[0] ? cilk_recording_get(&scope, err) : NULL;
    if (!comparison->sides[1])
        return error_code(err);

    struct side sides[2] = {{comparison->sides[0]}, {comparison->sides[1]}};
    bool stored = true;
    while (stored) {
        const char *a = next_key(&sides[0]), *b = next_key(&sides[1]);
        if (!a && !b)
            break;
        stored = compare_pedigree(comparison, sides, !b || (a && strcmp(a, b) < 0) ? a : b);
    }
    free(sides[0].steals.items);
    free(sides[1].steals.items);
    *cost = comparison->differences.capacity * sizeof *comparison->differences.items;
    return stored ? 0 : FAIL_MEMORY(err);
}

static void release_comparison(void *value)
{
    struct cilk_comparison *comparison = value;
    memo_put(comparison->sides[0]);
    memo_put(comparison->sides[1]);
    free(comparison->differences.items);
}

const struct cilk_comparison *cilk_comparison_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct cilk_comparison), build_comparison,
                                          release_comparison};
    return scope_memo(scope, &type, err);
}
