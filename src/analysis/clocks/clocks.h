/* How far to shift each rank's clock so that all agree: clock=sync. A memo value. */
#ifndef RANKFS_ANALYSIS_CLOCKS_CLOCKS_H
#define RANKFS_ANALYSIS_CLOCKS_CLOCKS_H

#include "analysis/calls/calls.h"

/* From the best evidence to none. */
enum clock_source {
    CLOCK_MARKS,       /* the tracer's sync marks coincide */
    CLOCK_COLLECTIVES, /* all-to-all collectives end together */
    CLOCK_MESSAGES,    /* no message arrives before it is sent */
    CLOCK_NONE
};

struct rank_clock {
    uint32_t rank;
    enum clock_source source;
    int64_t shift; /* in ticks */
};

struct clocks {
    struct rank_clock *ranks; /* ascending */
    size_t rank_count;
    int64_t *shifts; /* by worker */
};

const struct clocks *clocks_get(const struct scope *scope, const struct trace *trace,
                                struct error *err);

#endif
