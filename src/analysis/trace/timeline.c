#include "analysis/trace/timeline.h"

#include <stdlib.h>

static void place_window(struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct stream *stream = trace->workers[i].stream;
        if (stream->span_count == 0)
            continue;
        start = MIN(start, add_saturating(stream->scan.earliest, timeline_shift(timeline, i)));
        end = MAX(end, add_saturating(stream->scan.key, timeline_shift(timeline, i)));
    }
    timeline->start = start <= end ? start : 0;
    selection_ticks(&timeline->selection, timeline->start, trace->tick, &timeline->from,
                    &timeline->to);
    const int64_t first = MAX(timeline->from, timeline->start);
    timeline->first_ns = ticks_to_ns(first, timeline->start, trace->tick);
    timeline->last_ns =
        ticks_to_ns(MAX(MIN(timeline->to, end), first), timeline->start, trace->tick);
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
    if (timeline->selection.given & SELECT_CLOCK) {
        timeline->clocks = clocks_get(request->scope, trace, err);
        if (!timeline->clocks)
            return error_code(err);
    }
    for (size_t i = 0; i < trace->worker_count; i++)
        if (selection_has_rank(&timeline->selection,
                               trace->workers[timeline->calls->order[i]].id.rank))
            timeline->workers[timeline->worker_count++] = timeline->calls->order[i];
    place_window(timeline);
    *cost = trace->worker_count * sizeof *timeline->workers;
    return 0;
}

static void release_timeline(void *value)
{
    struct timeline *timeline = value;
    free(timeline->workers);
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
