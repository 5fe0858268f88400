#include "analysis/clocks/clocks.h"

#include "analysis/clocks/causality.h"
#include "base/hash.h"
#include "base/number.h"
#include "index/cache.h"

#include <stdlib.h>

enum {
    COLLECTIVES_COMPARED = 63
};

/* When a rank left its first all-to-all collectives, and a hash of the names of all it made. */
struct collectives {
    int64_t ends[COLLECTIVES_COMPARED];
    size_t count;
    uint64_t names;
};

struct syncing {
    struct env *env;
    const struct calls *calls;
    struct rank_workers *ranks;
    struct clocks *clocks;
    struct collectives *collectives;
};

static int64_t sync_mark_of(const struct syncing *syncing, size_t rank)
{
    const struct rank_workers *own = &syncing->ranks[rank];
    for (size_t i = 0; i < own->count; i++)
        if (syncing->calls->workers[own->workers[i]].totals.sync_mark != NO_TIME)
            return syncing->calls->workers[own->workers[i]].totals.sync_mark;
    return NO_TIME;
}

/* Returns how many ranks it has placed. The lowest rank with a mark keeps its clock. */
static size_t sync_by_marks(const struct syncing *syncing)
{
    int64_t reference = NO_TIME;
    size_t placed = 0;
    for (size_t i = 0; i < syncing->clocks->rank_count; i++) {
        const int64_t mark = sync_mark_of(syncing, i);
        if (mark == NO_TIME)
            continue;
        reference = placed++ ? reference : mark;
        syncing->clocks->ranks[i].source = CLOCK_MARKS;
        syncing->clocks->ranks[i].shift = subtract_saturating(reference, mark);
    }
    return placed;
}

static int read_collectives(void *arg, size_t rank, struct error *err)
{
    const struct syncing *syncing = arg;
    const struct trace *trace = syncing->calls->trace;
    struct collectives *own = &syncing->collectives[rank];
    struct call_tracker tracker = {trace, syncing->ranks[rank].workers[0]};
    const struct stream *stream = trace->workers[tracker.worker].stream;
    struct span_reader reader = {syncing->env, stream, stream->span_count};
    struct events events = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && own->count < COLLECTIVES_COMPARED && i < stream->span_count;
         i++) {
        const char *bytes = span_read(&reader, i, err);
        result =
            bytes ? tracker_decode(&tracker, &reader.span, bytes, &events, err) : error_code(err);
        for (size_t j = 0; result == 0 && j < events.count && own->count < COLLECTIVES_COMPARED;
             j++) {
            const struct event *event = &events.items[j];
            if (event->kind != EVENT_LEAVE ||
                trace_call(trace, event->name).kind != CALL_ALL_TO_ALL)
                continue;
            own->ends[own->count++] = event->time;
            own->names = hash_u64(own->names, event->name);
        }
    }
    span_reader_release(&reader);
    free(events.items);
    return result;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/*
 * The k-th collectives of two ranks are taken for one if both made the same series of them. The
 * median of the differences is proof against the few that were late, or on other communicators.
 */
static void sync_by_collectives(const struct syncing *syncing)
{
    struct rank_clock *clocks = syncing->clocks->ranks;
    size_t reference = SIZE_MAX;
    for (size_t i = syncing->clocks->rank_count; i--;)
        if (syncing->collectives[i].count &&
            (reference == SIZE_MAX || clocks[i].source <= clocks[reference].source))
            reference = i;
    for (size_t i = 0; reference != SIZE_MAX && i < syncing->clocks->rank_count; i++) {
        const struct collectives *own = &syncing->collectives[i],
                                 *other = &syncing->collectives[reference];
        if (i == reference || clocks[i].source != CLOCK_NONE || own->names != other->names)
            continue;
        int64_t gaps[COLLECTIVES_COMPARED];
        for (size_t j = 0; j < own->count; j++)
            gaps[j] = subtract_saturating(other->ends[j], own->ends[j]);
        array_sort(gaps, own->count, sizeof *gaps, compare_times);
        clocks[i].shift =
            add_saturating(clocks[reference].shift, own->count ? gaps[own->count / 2] : 0);
        clocks[i].source = CLOCK_COLLECTIVES;
        clocks[reference].source = MIN(clocks[reference].source, CLOCK_COLLECTIVES);
    }
}

static int synchronise(struct syncing *syncing, struct error *err)
{
    const size_t count = syncing->clocks->rank_count;
    /* A sample does not show when a collective ends. */
    if (sync_by_marks(syncing) < count && !syncing->calls->trace->sampled) {
        syncing->collectives = array_new(count, sizeof *syncing->collectives);
        if (!syncing->collectives)
            return FAIL_MEMORY(err);
        if (pool_for(syncing->env->cpus, count, read_collectives, syncing, err) < 0)
            return error_code(err);
        sync_by_collectives(syncing);
    }
    return causality_enforce(syncing->env, syncing->calls, syncing->ranks, syncing->clocks, err);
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
    free(syncing.collectives);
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
