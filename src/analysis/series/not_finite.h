/*
 * Finds the ranks on which a column is first NaN or infinite. One rank's NaN spreads to all in the
 * next reduction, so only the first are its source.
 *
 * Programs also write NaN for "not measured in this step" or "not on this rank", and loss scaling
 * makes all ranks' gradients overflow now and then. None of those is a breakdown.
 */
#ifndef RANKFS_ANALYSIS_SERIES_NOT_FINITE_H
#define RANKFS_ANALYSIS_SERIES_NOT_FINITE_H

#include "base/ranges.h"
#include "model/series.h"

/* One column of one rank, as far as it has been read. A zeroed one has no values. */
struct finiteness {
    uint32_t rank;
    uint64_t finite, values;
    uint64_t streak, longest_ended; /* of values that are not finite */
    struct progress first_bad, streak_start, last_finite;
};

void finiteness_add(struct finiteness *own, struct progress at, bool finite);

/* A zeroed one has none. */
struct breakdown {
    enum {
        BREAKDOWN_NONE,
        BREAKDOWN_PASSING, /* on a few ranks, which recover */
        BREAKDOWN_LASTING
    } kind;
    uint32_t column;
    struct progress at;
    struct ranges ranks; /* empty unless all others were still finite then */
    bool on_all;         /* at once, which is why it has no ranks */
    bool spreads;
    struct progress next; /* where it reaches another rank */
};

/* Replaces `first` if this column's breakdown is graver, earlier or on fewer ranks. */
int breakdown_offer(struct breakdown *first, uint32_t column, const struct finiteness *ranks,
                    size_t count, struct error *err);

#endif
