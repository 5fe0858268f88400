/*
 * A trace as one selection sees it: these workers, this window, on one clock that starts at 0.
 * Everything that is computed from a trace starts here. A memo value.
 */
#ifndef RANKFS_ANALYSIS_TRACE_TIMELINE_H
#define RANKFS_ANALYSIS_TRACE_TIMELINE_H

#include "analysis/calls/calls.h"
#include "analysis/clocks/clocks.h"
#include "base/number.h"

struct timeline {
    struct scope scope; /* its selection is the copy below */
    struct selection selection;
    const struct trace *trace;
    const struct calls *calls;   /* its problems include the trace's */
    const struct clocks *clocks; /* pinned; NULL without clock=sync */
    size_t *workers; /* the selected ones, as indexes into the trace, in numeric order */
    size_t worker_count;
    int64_t start;             /* the run's, in shifted ticks */
    int64_t from, to;          /* the window, in shifted ticks; INT64_MIN and INT64_MAX if open */
    int64_t first_ns, last_ns; /* the part of the run that the window covers, from its start */
};

const struct timeline *timeline_get(const struct scope *scope, const struct trace *trace,
                                    struct error *err);

/* What is added to a worker's ticks. */
static inline int64_t timeline_shift(const struct timeline *timeline, size_t worker)
{
    return timeline->clocks ? timeline->clocks->shifts[worker] : 0;
}

/* Ticks since `origin` as nanoseconds. It saturates, since a damaged trace may hold any time. */
static inline int64_t ticks_to_ns(int64_t ticks, int64_t origin, int64_t tick)
{
    const int64_t since = subtract_saturating(ticks, origin);
    int64_t ns;
    return __builtin_mul_overflow(since, tick, &ns) ? (since < 0 ? INT64_MIN : INT64_MAX) : ns;
}

/* The run's start on a worker's own clock. */
static inline int64_t timeline_origin(const struct timeline *timeline, size_t worker)
{
    return subtract_saturating(timeline->start, timeline_shift(timeline, worker));
}

/* A worker's time in ticks, as nanoseconds from the run's start. */
static inline int64_t timeline_ns(const struct timeline *timeline, size_t worker, int64_t ticks)
{
    return ticks_to_ns(ticks, timeline_origin(timeline, worker), timeline->trace->tick);
}

#endif
