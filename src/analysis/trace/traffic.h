/* What the messages between all pairs of ranks come to. */
#ifndef RANKFS_ANALYSIS_TRACE_TRAFFIC_H
#define RANKFS_ANALYSIS_TRACE_TRAFFIC_H

#include "analysis/trace/overview.h"

enum {
    MOST_BUSY_PAIRS = 12
};

struct busiest_pairs {
    struct traffic total;                    /* of all pairs */
    struct traffic largest[MOST_BUSY_PAIRS]; /* by bytes, then by count */
    size_t count;
};

/* Fills the zeroed `pairs`. */
int busiest_pairs_find(const struct overview *overview, struct busiest_pairs *pairs,
                       struct error *err);

#endif
