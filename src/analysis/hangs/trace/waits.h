/* Follows the waits of ranks that stand still. */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_WAITS_H
#define RANKFS_ANALYSIS_HANGS_TRACE_WAITS_H

#include "analysis/hangs/trace/stops.h"
#include "analysis/hangs/wait_graph.h"

/* How well it is known that one rank waits for another. */
enum certainty {
    NOT_AWAITED,
    PERHAPS_AWAITED,  /* by a rank that may wait for any */
    PROBABLY_AWAITED, /* by one that met it at this point before */
    SURELY_AWAITED
};

struct waiter {
    struct peers peers;     /* those that it waits for in a message, if anything tells */
    enum certainty waits;   /* how well it is known for whom; NOT_AWAITED if it does not wait */
    enum certainty awaited; /* the best-known wait for it */
};

struct stop_waits {
    struct waiter *ranks; /* one for each stop */
    struct wait_graph graph;
    struct ranges missed; /* the unrecorded ranks that a message is awaited from or by */
};

/* Finds the graph's cycles too. Call stop_waits_release even if this fails. */
int stop_waits_find(struct stop_waits *out, const struct stops *stops, struct error *err);
void stop_waits_release(struct stop_waits *waits);

#endif
