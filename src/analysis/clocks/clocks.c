#include "analysis/clocks/clocks.h"

#include "analysis/clocks/causality.h"
#include "analysis/clocks/collectives.h"
#include "base/number.h"
#include "index/cache.h"

#include <stdlib.h>

struct syncing {
    struct env *env;
    const struct calls *calls;
    struct rank_workers *ranks;
    struct clocks *clocks;
    uint32_t *anchors; /* see collectives.h */
};

static int64_t sync_mark_of(const struct syncing *syncing, size_t rank)
{
    const struct rank_workers *own = &syncing->ranks[rank];
    for (size_t i = 0; i < own->count; i++)
        if (syncing->calls->workers[own->workers[i]].totals.sync_mark != NO_TIME)
            return syncing->calls->workers[own->workers[i]].totals.sync_mark;
    return NO_TIME;
}

/* The lowest rank with a mark keeps its clock. */
static void sync_by_marks(const struct syncing *syncing)
{
    uint32_t anchor = 0;
    size_t placed = 0;
    for (uint32_t i = 0; i < syncing->clocks->rank_count; i++) {
        const int64_t mark = sync_mark_of(syncing, i);
        syncing->anchors[i] = i;
        if (mark == NO_TIME)
            continue;
        anchor = placed++ ? anchor : i;
        syncing->anchors[i] = anchor;
        syncing->clocks->ranks[i].source = CLOCK_MARKS;
        syncing->clocks->ranks[i].shift = subtract_saturating(sync_mark_of(syncing, anchor), mark);
    }
}

static int synchronise(struct syncing *syncing, struct error *err)
{
    struct clocks *clocks = syncing->clocks;
    syncing->anchors = array_new(clocks->rank_count, sizeof *syncing->anchors);
    if (!syncing->anchors)
        return FAIL_MEMORY(err);
    sync_by_marks(syncing);
    /* A sample does not show when a collective ends. */
    if (!syncing->calls->trace->sampled &&
        collectives_align(syncing->env, syncing->calls, syncing->ranks, clocks, syncing->anchors,
                          err) < 0)
        return error_code(err);
    return causality_enforce(syncing->env, syncing->calls, syncing->ranks, clocks, syncing->anchors,
                             err);
}

static bool recall(struct clocks *clocks, const struct buf *record)
{
    if (record->size != clocks->rank_count * sizeof *clocks->ranks || record->size == 0)
        return false;
    const struct rank_clock *kept = (const void *)record->data;
    for (size_t i = 0; i < clocks->rank_count; i++)
        if (kept[i].rank != clocks->ranks[i].rank || kept[i].source > CLOCK_NONE)
            return false;
    memcpy(clocks->ranks, kept, record->size);
    return true;
}

static int build_clocks(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct calls_scope *request = arg;
    const struct trace *trace = request->calls->trace;
    struct clocks *clocks = value;
    struct syncing syncing = {request->scope->env, request->calls,
                              ranks_of(request->calls, &clocks->rank_count), clocks};
    clocks->ranks = array_new(clocks->rank_count, sizeof *clocks->ranks);
    clocks->shifts = array_new(trace->worker_count, sizeof *clocks->shifts);
    if (!syncing.ranks || !clocks->ranks || !clocks->shifts) {
        free(syncing.ranks);
        return FAIL_MEMORY(err);
    }
    for (size_t i = 0; i < clocks->rank_count; i++)
        clocks->ranks[i] = (struct rank_clock){syncing.ranks[i].rank, CLOCK_NONE, 0};

    const uint64_t slot = run_slot(request->scope->run, "clocks");
    struct buf record = {0};
    int result = 0;
    if (!cache_load(syncing.env->cache, slot, trace->identity, &record) ||
        !recall(clocks, &record)) {
        result = synchronise(&syncing, err);
        record.size = 0;
        buf_add(&record, clocks->ranks, clocks->rank_count * sizeof *clocks->ranks);
        if (result == 0)
            cache_store(syncing.env->cache, slot, trace->identity, &record);
    }
    for (size_t i = 0; i < clocks->rank_count; i++)
        for (size_t j = 0; j < syncing.ranks[i].count; j++)
            clocks->shifts[syncing.ranks[i].workers[j]] = clocks->ranks[i].shift;
    buf_release(&record);
    free(syncing.anchors);
    free(syncing.ranks);
    *cost = trace->worker_count * (sizeof *clocks->ranks + sizeof *clocks->shifts);
    return result;
}

static void release_clocks(void *value)
{
    struct clocks *clocks = value;
    free(clocks->ranks);
    free(clocks->shifts);
}

const struct clocks *clocks_get(const struct scope *scope, const struct trace *trace,
                                struct error *err)
{
    static const struct memo_type type = {sizeof(struct clocks), build_clocks, release_clocks};
    const struct scope whole = scope_whole(scope);
    return calls_memo(&whole, trace, &type, err);
}
