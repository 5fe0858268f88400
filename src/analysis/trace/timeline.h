/*
 * A trace as one selection sees it: these workers, this window, on one clock that starts at 0.
 * Everything that is computed from a trace starts here. A memo value.
 */
#ifndef RANKFS_ANALYSIS_TRACE_TIMELINE_H
#define RANKFS_ANALYSIS_TRACE_TIMELINE_H

#include "analysis/calls/calls.h"
#include "analysis/clocks/clocks.h"
#include "base/number.h"

/* In ticks. `to` is excluded, and INT64_MIN and INT64_MAX leave an end open. */
struct window {
    int64_t from, to;
};

struct timeline {
    struct scope scope; /* its selection is the copy below */
    struct selection selection;
    const struct trace *trace;
    const struct calls *calls;   /* its problems include the trace's */
    const struct clocks *clocks; /* pinned; NULL without clock=sync; of ASPECT_RANKS */
    size_t *workers; /* the selected ones, as indexes into the trace, in numeric order */
    size_t worker_count;
    int64_t start;             /* the run's, in shifted ticks */
    int64_t from, to;          /* the window, in shifted ticks; INT64_MIN and INT64_MAX if open */
    int64_t first_ns, last_ns; /* the part of the run that the window covers, from its start */

    /* Private, and by worker: */
    int64_t *shifts;        /* NULL without clock=sync */
    struct window *windows; /* NULL without step=, under which each worker has its own */
};

const struct timeline *timeline_get(const struct scope *scope, const struct trace *trace,
                                    struct error *err);

/* What is added to a worker's ticks. */
static inline int64_t timeline_shift(const struct timeline *timeline, size_t worker)
{
    return timeline->shifts ? timeline->shifts[worker] : 0;
}

/* The window on a worker's own clock. Under step=, `from` and `to` only enclose all of these. */
struct window timeline_window(const struct timeline *timeline, size_t worker);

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

/* The step that a worker of an ASPECT_RANKS trace is in, `ns` after the run's start; or NULL. */
static inline const struct step *timeline_step_at(const struct timeline *timeline, size_t worker,
                                                  int64_t ns)
{
    const int64_t origin = timeline_origin(timeline, worker);
    return trace_step_at(timeline->trace, worker,
                         add_saturating(origin, ns / timeline->trace->tick));
}

#endif
