#include "analysis/cilk/compare.h"

#include "run/memory_limit.h"

#include <stdlib.h>

struct steal {
    uint32_t thief, victim, line;
};

/* Walks one recording's steals, a pedigree at a time. */
struct side {
    struct cilk_cursor cursor;
    struct claim claim;
    size_t next;
    ARRAY(struct steal) steals; /* of the current pedigree */
};

static const struct cilk_record *next_steal(struct side *side)
{
    for (; side->next < side->cursor.recording->record_count; side->next++) {
        const struct cilk_record *record = cilk_record_at(&side->cursor, side->next);
        if (record->type == CILK_STEAL)
            return record;
    }
    return NULL;
}

static int compare_workers(const struct steal *a, const struct steal *b)
{
    return a->thief != b->thief ? COMPARE(a->thief, b->thief) : COMPARE(a->victim, b->victim);
}

static int compare_steals(const void *left, const void *right)
{
    const struct steal *a = left, *b = right;
    const int order = compare_workers(a, b);
    return order ? order : COMPARE(a->line, b->line);
}

static int take_steals(struct side *side, const char *key, struct error *err)
{
    side->steals.count = 0;
    for (const struct cilk_record *own; (own = next_steal(side)) && strcmp(own->key, key) == 0;
         side->next++) {
        if (!ARRAY_PUSH(&side->steals, (struct steal){own->worker, own->victim, own->line}))
            return FAIL_MEMORY(err);
        if (claim_raise(&side->claim, side->steals.count * sizeof(struct steal), err) < 0)
            return error_code(err);
    }
    array_sort(side->steals.items, side->steals.count, sizeof *side->steals.items, compare_steals);
    return 0;
}

/* Removes the steals that both sides have, and counts them. */
static size_t cancel_equals(struct side *a, struct side *b)
{
    size_t i = 0, j = 0, same = 0;
    while (i < a->steals.count || j < b->steals.count) {
        const int order = i == a->steals.count ? 1
                          : j == b->steals.count
                              ? -1
                              : compare_workers(&a->steals.items[i], &b->steals.items[j]);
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

static int add_difference(struct cilk_comparison *comparison, const struct side sides[static 2],
                          const char *key, size_t nth, struct error *err)
{
    comparison->difference_count++;
    for (size_t side = 0; side < 2; side++) {
        const bool stolen = nth < sides[side].steals.count;
        const struct steal steal = stolen ? sides[side].steals.items[nth] : (struct steal){0};
        const struct cilk_record record = {side ? key : "", steal.thief, steal.line, steal.victim};
        comparison->only[1 - side] += !stolen;
        if (cilk_store_add(&comparison->differences, &record, err) < 0)
            return error_code(err);
    }
    return 0;
}

struct cilk_difference cilk_difference_at(const struct cilk_comparison *comparison,
                                          struct cilk_reader *reader, size_t index)
{
    struct cilk_difference difference;
    for (size_t side = 0; side < 2; side++) {
        difference.steals[side] =
            *cilk_store_at(&comparison->differences, reader, 2 * index + side);
        difference.key = difference.steals[side].key;
        difference.steals[side].key = NULL;
    }
    return difference;
}

static int compare_pedigree(struct cilk_comparison *comparison, struct side sides[static 2],
                            const char *key, struct error *err)
{
    if (take_steals(&sides[0], key, err) < 0 || take_steals(&sides[1], key, err) < 0)
        return error_code(err);
    comparison->same += cancel_equals(&sides[0], &sides[1]);
    for (size_t i = 0; i < MAX(sides[0].steals.count, sides[1].steals.count); i++)
        if (add_difference(comparison, sides, key, i, err) < 0)
            return error_code(err);
    if (comparison->difference_count == 0)
        comparison->same_before = comparison->same;
    return 0;
}

static int compare_sides(struct cilk_comparison *comparison, struct side sides[static 2],
                         struct error *err)
{
    struct buf key = {0};
    int result = 0;
    while (result == 0) {
        const struct cilk_record *a = next_steal(&sides[0]), *b = next_steal(&sides[1]);
        if (!a && !b)
            break;
        key.size = 0;
        buf_text(&key, !b || (a && strcmp(a->key, b->key) < 0) ? a->key : b->key);
        const char *text = buf_cstr(&key);
        result = key.failed ? FAIL_MEMORY(err) : compare_pedigree(comparison, sides, text, err);
    }
    buf_release(&key);
    return result < 0 ? result : cilk_store_seal(&comparison->differences, err);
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

    comparison->differences.bytes.room = scope.env->options->memory / 8;
    struct memory_limit limit = {arg, "steals of one pedigree"};
    struct side sides[2] = {{{comparison->sides[0], CILK_BY_PEDIGREE}, {&limit}},
                            {{comparison->sides[1], CILK_BY_PEDIGREE}, {&limit}}};
    int result = compare_sides(comparison, sides, err);
    for (size_t side = 0; side < 2; side++) {
        if (cilk_cursor_close(&sides[side].cursor, err) < 0)
            result = error_code(err);
        free(sides[side].steals.items);
    }
    *cost = cilk_store_cost(&comparison->differences);
    return result;
}

static void release_comparison(void *value)
{
    struct cilk_comparison *comparison = value;
    memo_put(comparison->sides[0]);
    memo_put(comparison->sides[1]);
    cilk_store_release(&comparison->differences);
}

const struct cilk_comparison *cilk_comparison_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct cilk_comparison), build_comparison,
                                          release_comparison};
    return scope_memo(scope, &type, err);
}
