#include "analysis/waits/critical_path.h"

#include "base/number.h"
#include "base/varint.h"

#include <stdlib.h>

/*
 * A link is a series of numbers, and then one byte with their size, since it is found by its end:
 * the distance back to the link before, the worker, start, length, and each name + 1 with its time.
 */
enum {
    LONGEST_LINK = 4 * LONGEST_VARINT + MOST_SHARES * (5 + LONGEST_VARINT) + 1,
    WINDOW_SIZE = 64 << 10
};
_Static_assert(LONGEST_LINK <= UINT8_MAX, "a link's size must fit its last byte");

int trail_extend(struct scratch *trail, uint64_t *link, size_t worker, struct stint *stint,
                 struct error *err)
{
    uint8_t bytes[LONGEST_LINK];
    uint8_t *out = put_varint(bytes, scratch_size(trail) - *link);
    out = put_varint(out, worker);
    out = put_varint(out, (uint64_t)stint->start);
    out = put_varint(out, (uint64_t)(stint->end - stint->start));
    for (unsigned i = 0; i < stint->count; i++)
        out = put_varint(put_varint(out, (uint32_t)(stint->names[i] + 1)), (uint64_t)stint->ns[i]);
    *out = (uint8_t)(out - bytes);
    stint->count = 0;
    if (scratch_add(trail, bytes, (size_t)(out + 1 - bytes), err) < 0)
        return error_code(err);
    *link = scratch_size(trail);
    return 0;
}

struct sweep {
    const struct scratch *trail;
    struct efficiency *result;
    uint8_t *window;
    uint64_t window_start;
    struct map times; /* from name << 32 | worker */
    struct leg leg;   /* the one that is growing backwards; its end is 0 before the first */
};

static int end_leg(struct sweep *sweep, struct error *err)
{
    if (!sweep->leg.end)
        return 0;
    sweep->result->leg_count++;
    return scratch_add(sweep->result->legs, &sweep->leg, sizeof sweep->leg, err);
}

/* Takes in the link that ends at `*link`, and steps to the one before. */
static int step_back(struct sweep *sweep, uint64_t *link, struct error *err)
{
    if (*link - MIN(*link, LONGEST_LINK) < sweep->window_start) {
        const size_t size = MIN(*link, WINDOW_SIZE);
        sweep->window_start = *link - size;
        if (scratch_read(sweep->trail, sweep->window, size, sweep->window_start, err) < 0)
            return error_code(err);
    }
    const uint8_t *const end = sweep->window + (*link - sweep->window_start) - 1;
    const uint8_t *in = end - *end;
    *link -= *end + 1u + take_varint(&in);
    const uint64_t worker = take_varint(&in);
    const int64_t start = (int64_t)take_varint(&in);
    const int64_t length = (int64_t)take_varint(&in);

    if (!sweep->leg.end || sweep->leg.worker != worker) {
        if (end_leg(sweep, err) < 0)
            return error_code(err);
        sweep->leg = (struct leg){.end = start + length, .worker = worker};
    }
    sweep->leg.start = start;
    while (in < end) {
        uint64_t *time = map_put(&sweep->times, (take_varint(&in) - 1) << 32 | worker);
        if (!time)
            return FAIL_MEMORY(err);
        *time += take_varint(&in);
    }
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct critical_function *a = left, *b = right;
    if (a->ns != b->ns)
        return COMPARE(b->ns, a->ns);
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->worker, b->worker);
}

static int by_name(const void *left, const void *right)
{
    const struct critical_function *a = left, *b = right;
    return a->name != b->name ? COMPARE(a->name, b->name) : by_time(a, b);
}

/* From a row for each function and worker, to one for each function and a total for each worker. */
static int sum_up(const struct map *times, struct efficiency *result, struct error *err)
{
    int64_t *shares = array_new(result->timeline->trace->worker_count, sizeof *shares);
    if (!shares || !ARRAY_RESERVE(&result->functions, times->count)) {
        free(shares);
        return FAIL_MEMORY(err);
    }
    struct critical_function *rows = result->functions.items;
    size_t count = 0;
    for (size_t i = 0; i < times->capacity; i++) {
        const struct map_slot *slot = &times->slots[i];
        if (!slot->used)
            continue;
        rows[count++] = (struct critical_function){(uint32_t)(slot->key >> 32), (uint32_t)slot->key,
                                                   (int64_t)slot->value};
        shares[(uint32_t)slot->key] += (int64_t)slot->value;
    }
    for (size_t i = 0; i < result->workers.count; i++)
        result->workers.items[i].critical = shares[result->workers.items[i].worker];
    free(shares);

    array_sort(rows, count, sizeof *rows, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && rows[kept - 1].name == rows[i].name)
            rows[kept - 1].ns = add_saturating(rows[kept - 1].ns, rows[i].ns);
        else
            rows[kept++] = rows[i];
    }
    array_sort(rows, kept, sizeof *rows, by_time);
    result->functions.count = kept;
    return 0;
}

/* Keeps the longest leg of each of MOST_DRAWN_LEGS equal parts of the route. */
static int choose_drawn(struct efficiency *result, struct error *err)
{
    const uint64_t count = result->leg_count, parts = MIN(count, MOST_DRAWN_LEGS);
    if (!ARRAY_RESERVE(&result->drawn, parts))
        return FAIL_MEMORY(err);
    struct leg legs[1024];
    for (uint64_t i = 0; i < count; i++) {
        const size_t at = i % COUNT_OF(legs);
        if (at == 0 && efficiency_legs(result, i, MIN(count - i, COUNT_OF(legs)), legs, err) < 0)
            return error_code(err);
        const size_t part = i * parts / count;
        struct leg *best = &result->drawn.items[part];
        if (part == result->drawn.count || legs[at].end - legs[at].start > best->end - best->start)
            *best = legs[at];
        result->drawn.count = part + 1;
    }
    return 0;
}

int trail_follow(const struct scratch *trail, uint64_t link, struct efficiency *result,
                 struct error *err)
{
    struct sweep sweep = {.trail = trail, .result = result, .window_start = UINT64_MAX};
    sweep.window = malloc(WINDOW_SIZE);
    result->legs = calloc(1, sizeof *result->legs);
    int status = sweep.window && result->legs ? 0 : FAIL_MEMORY(err);
    while (status == 0 && link)
        status = step_back(&sweep, &link, err);
    if (status == 0)
        status = end_leg(&sweep, err);
    if (status == 0)
        status = sum_up(&sweep.times, result, err);
    if (status == 0)
        status = choose_drawn(result, err);
    free(sweep.window);
    map_release(&sweep.times);
    return status;
}

/* The sweep has stored them last first. */
int efficiency_legs(const struct efficiency *efficiency, uint64_t first, size_t count,
                    struct leg *legs, struct error *err)
{
    if (count && scratch_read(efficiency->legs, legs, count * sizeof *legs,
                              (efficiency->leg_count - first - count) * sizeof *legs, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < count / 2; i++) {
        const struct leg swapped = legs[i];
        legs[i] = legs[count - 1 - i];
        legs[count - 1 - i] = swapped;
    }
    return 0;
}
