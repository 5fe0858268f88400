/* Renders any number of spans to learn their sizes: in parallel, and in bounded memory. */
#ifndef RANKFS_MERGE_MEASURE_H
#define RANKFS_MERGE_MEASURE_H

#include "merge/merge.h"

struct measurement {
    size_t source, span;
    uint64_t sizes[MOST_SIZE_COLUMNS];
};

/* Zero it, then set the first four. */
struct measurer {
    const struct merge_plan *plan;
    bool whole; /* the spans lie wholly in the window, and get every column that the view has */
    /* Gets the spans in the order in which they were added, on the thread that adds them. */
    int (*take)(void *arg, const struct measurement *measured, struct error *err);
    void *arg;

    ARRAY(struct measurement) batch;
    ARRAY(size_t) steps; /* where in the batch the work of each thread's turn ends */
    uint64_t step_bytes;
};

int measurer_add(struct measurer *measurer, size_t source, size_t span, struct error *err);
/* Measures what is still waiting. */
int measurer_flush(struct measurer *measurer, struct error *err);
void measurer_release(struct measurer *measurer);

#endif
