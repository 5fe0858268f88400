/*
 * When a rank was in its first all-to-all collectives. Nobody leaves one before all have entered,
 * and all leave at about one moment, so they tell how the members' clocks lie to each other.
 */
#ifndef RANKFS_ANALYSIS_CLOCKS_COLLECTIVE_TIMES_H
#define RANKFS_ANALYSIS_CLOCKS_COLLECTIVE_TIMES_H

#include "analysis/calls/messages.h"

enum {
    MOST_COLLECTIVES_COMPARED = 63 /* of one communicator */
};

struct collective_time {
    uint32_t communicator; /* an index + 1, or 0 if the trace names none */
    uint32_t name;
    uint32_t order;       /* among the rank's */
    int64_t enter, leave; /* in the rank's own ticks; `leave` is NO_TIME if it never completed */
};

/* By communicator, and then in order. A zeroed one is empty; free its items. */
struct collective_times {
    struct collective_time *items;
    size_t count, capacity;
};

/* Takes those of the rank's first worker that has any. `rank_count` is that of the whole trace. */
int collective_times_read(struct collective_times *out, struct env *env, const struct calls *calls,
                          const struct rank_workers *rank, size_t rank_count, struct error *err);

/* What to add to one rank's clock to get another's. */
struct clock_gap {
    int64_t least, most; /* by which neither leaves early; `least` is larger if no shift will do */
    int64_t likely;      /* the median gap between their ends, kept within those if it can be */
};

/* Takes the first `count` of both for the same operations. */
struct clock_gap clock_gap_between(const struct collective_time *own,
                                   const struct collective_time *other, size_t count);

#endif
