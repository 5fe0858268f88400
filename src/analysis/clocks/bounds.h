/*
 * What messages say about clocks: from each rank to each other, the least time that one took.
 *
 * There may be as many such bounds as pairs of ranks. So only each rank's tightest few are kept, by
 * the shifts so far, and the caller asks again once it has moved the clocks.
 */
#ifndef RANKFS_ANALYSIS_CLOCKS_BOUNDS_H
#define RANKFS_ANALYSIS_CLOCKS_BOUNDS_H

#include "analysis/calls/messages.h"
#include "analysis/clocks/clocks.h"

struct bound {
    uint32_t sender, receiver; /* indexes into the ranks */
    int64_t fastest;           /* from send to receive, on the ranks' own clocks */
};

/* By sender and receiver. A zeroed one is empty; free its items. */
struct bounds {
    struct bound *items;
    size_t count, capacity;
    bool complete; /* the last search has left none out */
};

/* Adds those that are tightest if each rank's clock is shifted by `shifts`. */
int bounds_find(struct bounds *bounds, struct env *env, const struct calls *calls,
                const struct rank_workers *ranks, const int64_t *shifts, size_t rank_count,
                struct error *err);

#endif
