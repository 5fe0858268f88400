#include "analysis/trace/timeline.h"

#include <stdlib.h>

static int64_t shift_of_rank(const struct clocks *clocks, uint32_t rank)
{
    if (!clocks)
        return 0;
    size_t at;
    BISECT(at, clocks->rank_count, clocks->ranks[at].rank < rank);
    return at < clocks->rank_count && clocks->ranks[at].rank == rank ? clocks->ranks[at].shift : 0;
}

/* All aspects of a trace share one clock, and so its start. */
static struct window extent_of(const struct timeline *timeline)
{
    const struct trace *trace =
        timeline->trace->recorded ? timeline->trace->recorded : timeline->trace;
    struct window all = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct stream *stream = trace->workers[i].stream;
        if (stream->span_count == 0)
            continue;
        const int64_t shift = shift_of_rank(timeline->clocks, trace->workers[i].id.rank);
        all.from = MIN(all.from, add_saturating(stream->scan.earliest, shift));
        all.to = MAX(all.to, add_saturating(stream->scan.key, shift));
    }
    return all;
}

static int64_t own_edge(const struct timeline *timeline, size_t worker, int64_t edge)
{
    const bool open = edge == INT64_MIN || edge == INT64_MAX;
    return open ? edge : subtract_saturating(edge, timeline_shift(timeline, worker));
}

struct window timeline_window(const struct timeline *timeline, size_t worker)
{
    return timeline->windows ? timeline->windows[worker]
                             : (struct window){own_edge(timeline, worker, timeline->from),
                                               own_edge(timeline, worker, timeline->to)};
}

/* It takes in the moment at which the last step ends, unless the next begins just then. */
static struct window window_of_steps(const struct timeline *timeline, const struct trace *ranks,
                                     const struct trace_worker *worker)
{
    const bool lags = worker->kind == WORKER_GPU_STREAM || timeline->trace->aspect == ASPECT_RANKS;
    struct window window = {INT64_MAX, INT64_MIN};
    size_t count;
    const struct step *steps = trace_steps_of(ranks, worker->id.rank, &count);
    for (size_t i = 0; i < count; i++) {
        const int64_t start = lags ? steps[i].start : steps[i].host_start;
        if (selection_has_step(&timeline->selection, steps[i].number)) {
            window.from = MIN(window.from, start);
            window.to = add_saturating(lags ? steps[i].end : steps[i].host_end, 1);
        } else if (window.from < window.to) {
            window.to = MIN(window.to, start);
            break;
        }
    }
    return window;
}

/* Gives each worker the part of the common window that its steps cover. */
static bool narrow_to_steps(struct timeline *timeline, const struct trace *ranks)
{
    const struct trace *trace = timeline->trace;
    struct window *windows = array_new(trace->worker_count, sizeof *windows);
    struct window all = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; windows && i < timeline->worker_count; i++) {
        const size_t worker = timeline->workers[i];
        const struct window common = timeline_window(timeline, worker);
        const struct window steps = window_of_steps(timeline, ranks, &trace->workers[worker]);
        const struct window own = {MAX(common.from, steps.from), MIN(common.to, steps.to)};
        if (own.from >= own.to)
            continue;
        windows[worker] = own;
        all.from = MIN(all.from, add_saturating(own.from, timeline_shift(timeline, worker)));
        all.to = MAX(all.to, add_saturating(own.to, timeline_shift(timeline, worker)));
    }
    timeline->windows = windows;
    timeline->from = all.from < all.to ? all.from : timeline->start;
    timeline->to = all.from < all.to ? all.to : timeline->start;
    return windows != NULL;
}

static int shift_clocks(struct timeline *timeline, const struct trace *ranks, struct error *err)
{
    const struct trace *trace = timeline->trace;
    timeline->clocks = clocks_get(&timeline->scope, ranks, err);
    if (!timeline->clocks)
        return error_code(err);
    timeline->shifts = array_new(trace->worker_count, sizeof *timeline->shifts);
    if (!timeline->shifts)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < trace->worker_count; i++)
        timeline->shifts[i] = shift_of_rank(timeline->clocks, trace->workers[i].id.rank);
    return 0;
}

/* `ranks` is that aspect of the trace, if a selector needs it. */
static int place_window(struct timeline *timeline, const struct trace *ranks, struct error *err)
{
    const int64_t tick = timeline->trace->tick;
    if (timeline->selection.given & SELECT_CLOCK && shift_clocks(timeline, ranks, err) < 0)
        return error_code(err);
    const struct window all = extent_of(timeline);
    timeline->start = all.from <= all.to ? all.from : 0;
    selection_ticks(&timeline->selection, timeline->start, tick, &timeline->from, &timeline->to);
    if (timeline->selection.given & SELECT_STEP && !narrow_to_steps(timeline, ranks))
        return FAIL_MEMORY(err);
    const int64_t first = MAX(timeline->from, timeline->start);
    timeline->first_ns = ticks_to_ns(first, timeline->start, tick);
    timeline->last_ns = ticks_to_ns(MAX(MIN(timeline->to, all.to), first), timeline->start, tick);
    return 0;
}

static int build_timeline(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct calls_scope *request = arg;
    struct timeline *timeline = value;
    const struct trace *trace = timeline->trace = request->calls->trace;
    timeline->calls = request->calls;
    timeline->scope = (struct scope){request->scope->env, memo_hold(request->scope->run),
                                     &timeline->selection, NULL};
    timeline->workers = array_new(trace->worker_count, sizeof *timeline->workers);
    if (!selection_copy(&timeline->selection, request->scope->selection) || !timeline->workers)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < trace->worker_count; i++)
        if (selection_has_rank(&timeline->selection,
                               trace->workers[timeline->calls->order[i]].id.rank))
            timeline->workers[timeline->worker_count++] = timeline->calls->order[i];
    *cost = trace->worker_count *
            (sizeof *timeline->workers + sizeof *timeline->shifts + sizeof *timeline->windows);
    if (!(timeline->selection.given & (SELECT_CLOCK | SELECT_STEP)))
        return place_window(timeline, NULL, err);
    const struct trace *ranks = trace_aspect(request->scope, trace, ASPECT_RANKS, err);
    const int result = ranks ? place_window(timeline, ranks, err) : error_code(err);
    memo_put(ranks);
    return result;
}

static void release_timeline(void *value)
{
    struct timeline *timeline = value;
    free(timeline->workers);
    free(timeline->shifts);
    free(timeline->windows);
    selection_release(&timeline->selection);
    memo_put(timeline->clocks);
    memo_put(timeline->scope.run);
}

const struct timeline *timeline_get(const struct scope *scope, const struct trace *trace,
                                    struct error *err)
{
    static const struct memo_type type = {sizeof(struct timeline), build_timeline,
                                          release_timeline};
    return calls_memo(scope, trace, &type, err);
}
