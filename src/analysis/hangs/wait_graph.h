/*
 * Who waits for whom. The first nodes are ranks. Those behind them stand for groups: a wait goes
 * from a rank to its group, and from there to the members that hold the group up, so that there are
 * no more edges than members.
 */
#ifndef RANKFS_ANALYSIS_HANGS_WAIT_GRAPH_H
#define RANKFS_ANALYSIS_HANGS_WAIT_GRAPH_H

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

struct wait {
    uint32_t from, to;
};

/* Zero it, and then set the counts. */
struct wait_graph {
    size_t rank_count, node_count;
    ARRAY(struct wait) waits;
    bool *in_cycle; /* by rank; set by wait_graph_find_cycles */
    bool failed;    /* memory ran out; sticky */
};

void wait_graph_add(struct wait_graph *graph, uint32_t from, uint32_t to);

/* Finds the sets of two or more ranks that wait for each other and for nobody else. Call it once.
 */
int wait_graph_find_cycles(struct wait_graph *graph, struct error *err);

void wait_graph_release(struct wait_graph *graph);

#endif
