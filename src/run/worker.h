/* One thread of one rank, or whatever else wrote one file of a run. */
#ifndef RANKFS_RUN_WORKER_H
#define RANKFS_RUN_WORKER_H

#include "base/buf.h"

#define NO_THREAD UINT32_MAX /* the format has no threads */

struct worker {
    uint32_t rank, thread;
    uint32_t twin; /* 0, or 1, 2, ... for further workers with the same rank and thread */
};

/* Like "3t10", "3", or "3t10-2" for a second worker of that name. */
struct worker_name {
    char text[36];
};
struct worker_name worker_name(struct worker worker);

int worker_compare(struct worker a, struct worker b); /* in numeric order */

#endif
