/*
 * Finds the ranks whose logged step time stands apart. Each is compared with the median rank of the
 * same step. What a rank is faster counts too, so that jitter cancels.
 */
#ifndef RANKFS_ANALYSIS_SERIES_STEP_TIMES_H
#define RANKFS_ANALYSIS_SERIES_STEP_TIMES_H

#include "base/ranges.h"
#include "model/series.h"
#include "run/run.h"

struct slow_ranks {
    bool has_times;      /* two ranks or more log how long a step took */
    struct ranges ranks; /* the caller's to release; empty if none stands apart */

    /* Of the slowest of them: */
    uint32_t column;
    int64_t first_step;
    double own_s, usual_s; /* in a step in which it is slow */
    double lost_s, run_s;
    bool may_be_victim; /* it is one of two, and the time may include its waiting for the other */
};

int slow_ranks_find(const struct scope *scope, const struct series *series, struct slow_ranks *out,
                    struct error *err);

#endif
