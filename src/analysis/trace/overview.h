/*
 * A whole trace at a glance, from one pass: a grid of workers against time that says what they
 * were doing, and the sums of messages between ranks. The grid's size is bounded, and the sums go
 * to disk when they are many. A memo value.
 */
#ifndef RANKFS_ANALYSIS_TRACE_OVERVIEW_H
#define RANKFS_ANALYSIS_TRACE_OVERVIEW_H

#include "analysis/trace/timeline.h"
#include "base/scratch.h"

enum {
    OVERVIEW_MOST_ROWS = 128,
    OVERVIEW_MOST_COLUMNS = 1024
};

/* Time in a call, and in all that it calls, is MPI time if it is a call into MPI. */
enum activity {
    ACTIVITY_WORK,
    ACTIVITY_MPI,
    ACTIVITIES
};

struct overview_cell {
    float shares[ACTIVITIES]; /* of the cell's time; in the rest no call was open */
    /* The innermost function and the outermost MPI call that took most, where there is a share. */
    uint32_t names[ACTIVITIES];
};

/* Neighbouring workers. Both are indexes into the timeline's workers. */
struct overview_row {
    size_t first, end;
    size_t drawn; /* how many of them are in the cells */
};

/* All that one rank sent to another. */
struct traffic {
    uint32_t sender, receiver;
    uint64_t count;
    int64_t bytes; /* UNKNOWN_BYTES if any message's size is */
};

struct traffics {
    struct traffic *items;
    size_t count, capacity;
};

struct overview {
    const struct timeline *timeline; /* pinned */
    size_t rank_count;
    bool first_threads_only; /* so that in a large run idle threads do not wash the ranks out */
    struct overview_row *rows;
    size_t row_count, column_count;
    struct overview_cell *cells; /* row by row; the columns divide first_ns to last_ns evenly */

    /* Private: */
    size_t *rank_starts; /* each rank's first worker in the timeline, and then their count */
    struct sent *sent;   /* by worker of the timeline */
    struct scratch sums;
};

const struct overview *overview_get(const struct scope *scope, const struct trace *trace,
                                    struct error *err);

/* How long the grid is. */
double overview_seconds(const struct overview *overview);

/* The id of one of the timeline's workers. */
struct worker overview_worker(const struct overview *overview, size_t index);

/* The number of the selected rank with this index. */
uint32_t overview_rank(const struct overview *overview, size_t index);

/* The row that stands for a selected worker of the trace. */
size_t overview_row_of(const struct overview *overview, size_t worker);

/* Replaces `out` by what the rank with this index sent, in order of receivers. Thread-safe. */
int overview_traffic(const struct overview *overview, size_t index, struct traffics *out,
                     struct error *err);

/* Visits every pair of ranks with traffic, in order. `visit` returns false if memory is out. */
int overview_visit(const struct overview *overview,
                   bool (*visit)(void *arg, const struct traffic *traffic), void *arg,
                   struct error *err);

/* Adds counts and bytes, where unknown bytes stay unknown. */
void traffic_add(struct traffic *sum, uint64_t count, int64_t bytes);

#endif
