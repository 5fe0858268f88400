/*
 * Each step of each rank: how long it worked and waited, and what it cost the others. A memo value.
 * Times are nanoseconds from the run's start, on the clocks on which the causes were found. A
 * window cuts the steps at its edges.
 */
#ifndef RANKFS_ANALYSIS_STEPS_STEPS_H
#define RANKFS_ANALYSIS_STEPS_STEPS_H

#include "analysis/efficiency/efficiency.h"

struct step_cost {
    int64_t number, start, end;
    int64_t waiting; /* in collectives, sends and receives, with their transfer */
    double caused;   /* the waiting of others that its work is charged with */
    uint32_t rank;
    uint32_t function; /* in which it most exceeds the other ranks; STRTAB_NONE if it hardly does */
};

struct step_costs {
    const struct efficiency *efficiency; /* pinned */
    ARRAY(struct step_cost) rows;        /* by step, and then by rank */
};

/* Of a run that has an efficiency. Pinned, or NULL. */
const struct step_costs *step_costs_get(const struct scope *scope, struct error *err);

#endif
