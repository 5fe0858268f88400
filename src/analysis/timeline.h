/*
 * A trace as one selection sees it: these workers, this window, on one clock that starts at 0.
 * Everything that is computed from a trace starts here. A memo value.
 */
#ifndef RANKFS_ANALYSIS_TIMELINE_H
#define RANKFS_ANALYSIS_TIMELINE_H

#include "analysis/calls.h"
#include "analysis/clocks.h"

struct timeline {
    struct scope scope; /* its selection is the copy below */
    struct selection selection;
    const struct trace *trace;   /* pinned */
    const struct calls *calls;   /* pinned; its problems include the trace's */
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

/* A worker's time in ticks, as nanoseconds from the run's start. */
int64_t timeline_ns(const struct timeline *timeline, size_t worker, int64_t ticks);

#endif
