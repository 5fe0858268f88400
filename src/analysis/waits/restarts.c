/* Cell i lasts from moment i up to moment i + 1. The last one has no end. */
#include "analysis/waits/restarts.h"

#include "base/hash.h"
#include "index/cache.h"

#include <stdlib.h>

enum {
    CELLS = 8192,
    LEAST_EVENTS = 1 << 15,
    MOST_COUNTS = 1 << 18
};

struct restart_cell {
    int64_t reach; /* of what begins in it */
    int64_t ties;  /* that pass over its first moment, less those that pass over the one before */
};

/* The last operation of a group that ends in a cell. */
struct group_count {
    uint32_t cell, group;
    uint64_t sequence;
};

bool restarts_pay(const struct timeline *all)
{
    uint64_t events = 0;
    for (size_t i = 0; i < all->worker_count; i++)
        events += all->calls->workers[all->workers[i]].totals.events;
    return events >= LEAST_EVENTS;
}

/* Whole ticks, so that each moment is a time that the trace can have. */
static int64_t cell_length(const struct timeline *all)
{
    return (all->last_ns / CELLS / all->trace->tick + 1) * all->trace->tick;
}

static uint32_t cell_of(const struct restarts *restarts, int64_t time)
{
    return (uint32_t)MIN(MAX(time, 0) / restarts->cell, CELLS - 1);
}

void restarts_begin(struct restarts *restarts, const struct timeline *all)
{
    *restarts = (struct restarts){cell_length(all), array_new(CELLS + 1, sizeof *restarts->cells)};
    restarts->failed = !restarts->cells;
}

void restarts_reach(struct restarts *restarts, int64_t first, int64_t last)
{
    if (!restarts->cells)
        return;
    struct restart_cell *cell = &restarts->cells[cell_of(restarts, first)];
    cell->reach = MAX(cell->reach, last);
}

static void forbid(struct restarts *restarts, int64_t first, int64_t last)
{
    restarts->cells[cell_of(restarts, first) + 1].ties++;
    restarts->cells[cell_of(restarts, last) + 1].ties--;
}

void restarts_tie(struct restarts *restarts, int64_t first, int64_t last)
{
    if (!restarts->cells)
        return;
    restarts_reach(restarts, first, last);
    forbid(restarts, first, MAX(first, last));
}

void restarts_count(struct restarts *restarts, uint32_t group, uint64_t sequence, int64_t time)
{
    if (!restarts->cells)
        return;
    const struct group_count count = {cell_of(restarts, time), group, sequence};
    uint64_t *latest = map_put(&restarts->latest, group);
    struct group_count *known = latest && *latest ? &restarts->counts.items[*latest - 1] : NULL;
    if (known && known->cell == count.cell)
        known->sequence = MAX(known->sequence, sequence);
    else if (restarts->counts.count == MOST_COUNTS)
        forbid(restarts, time, INT64_MAX);
    else if (latest && ARRAY_PUSH(&restarts->counts, count))
        *latest = restarts->counts.count;
    else
        restarts->failed = true;
}

static uint64_t slot_of(const struct timeline *all)
{
    return hash_u64(run_slot(all->scope.run, "restarts"), selection_hash(&all->selection));
}

/* Whether the walk overflows depends on its memory. */
static uint64_t version_of(const struct timeline *all)
{
    const uint64_t parts[] = {all->scope.run->version, all->trace->identity,
                              env_memory_for_results(all->scope.env)};
    return hash_bytes(0, parts, sizeof parts);
}

int restarts_finish(struct restarts *restarts, const struct timeline *all,
                    const struct whole_walk *whole, struct error *err)
{
    if (restarts->failed)
        return FAIL_MEMORY(err);
    restarts->whole = *whole;
    if (!restarts->cells)
        return 0;
    struct buf record = {0};
    buf_add(&record, whole, sizeof *whole);
    buf_add(&record, restarts->cells, CELLS * sizeof *restarts->cells);
    pack_bytes(&record, restarts->counts.items,
               restarts->counts.count * sizeof *restarts->counts.items);
    cache_store(all->scope.env->cache, slot_of(all), version_of(all), &record);
    buf_release(&record);
    return 0;
}

bool restarts_load(struct restarts *restarts, const struct timeline *all)
{
    struct buf record = {0};
    restarts_begin(restarts, all);
    bool found = restarts->cells &&
                 cache_load(all->scope.env->cache, slot_of(all), version_of(all), &record);
    if (found) {
        struct unpacker in = {.rest = buf_str(&record)};
        unpack(&in, &restarts->whole, sizeof restarts->whole);
        unpack(&in, restarts->cells, CELLS * sizeof *restarts->cells);
        restarts->counts.items =
            unpack_array(&in, sizeof *restarts->counts.items, &restarts->counts.count);
        found = !in.failed && restarts->counts.items;
    }
    buf_release(&record);
    return found;
}

void restarts_release(struct restarts *restarts)
{
    free(restarts->cells);
    free(restarts->counts.items);
    map_release(&restarts->latest);
    *restarts = (struct restarts){0};
}

/* It leaves a cell before the window, in which the walk learns of the requests that are open. */
static uint32_t first_cell(const struct restarts *restarts, int64_t from)
{
    uint32_t first = 0;
    int64_t ties = 0;
    for (uint32_t i = 0; i < cell_of(restarts, from); i++) {
        ties += restarts->cells[i].ties;
        first = ties ? first : i;
    }
    return first;
}

bool restarts_choose(const struct restarts *restarts, int64_t from, int64_t to,
                     struct excerpt *excerpt)
{
    *excerpt = (struct excerpt){.stop = INT64_MAX, .whole = restarts->whole};
    if (!restarts->whole.can_restart)
        return true;
    const uint32_t first = first_cell(restarts, from);
    excerpt->start = first * restarts->cell;
    excerpt->stop = to;
    for (uint32_t i = 0; i <= cell_of(restarts, to); i++)
        excerpt->stop = MAX(excerpt->stop, restarts->cells[i].reach);
    for (size_t i = 0; i < restarts->counts.count; i++) {
        const struct group_count *count = &restarts->counts.items[i];
        if (count->cell >= first)
            continue;
        uint64_t *most = map_put(&excerpt->counts, count->group);
        if (!most)
            return false;
        *most = MAX(*most, count->sequence);
    }
    return true;
}
