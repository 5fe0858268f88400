/*
 * A master hands out work and has next to none of its own, so it waits all the time. That waiting
 * is in the table of costs, but it is no loss, and the worker that it happens to wait for first is
 * not late. Only waiting for a worker that has more work than the others counts against that one.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_MASTER_H
#define RANKFS_ANALYSIS_CAUSES_MASTER_H

#include "analysis/causes/causes.h"

struct master {
    const struct measured_rank *rank; /* NULL if the run has none */
    double most_work;                 /* that a worker has without being late */
};

/* False if memory is out. */
bool master_find(struct master *master, const struct measured_run *run);

static inline bool master_expects(const struct master *master, const struct measured_rank *waiter,
                                  const struct measured_rank *delayer)
{
    return waiter == master->rank && (double)delayer->useful <= master->most_work;
}

#endif
