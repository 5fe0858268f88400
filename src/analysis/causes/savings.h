/*
 * How much sooner a run would end if, before each synchronisation, the late worker had been no
 * slower than the others in some sites. The waits are replayed once for a few such scenarios.
 *
 * It is an estimate. Messages for which nobody waited are not known here, and may hold a worker
 * back that the replay lets go ahead.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_SAVINGS_H
#define RANKFS_ANALYSIS_CAUSES_SAVINGS_H

#include "analysis/causes/causes.h"

/* A cause has "most" of the waiting if it has twice as much as all others together. */
#define MOST (2.0 / 3)

enum {
    MOST_FUNCTIONS = 4,
    MOST_SCENARIOS = MOST_FUNCTIONS + 3
};

/* How much longer a worker took in a scenario's sites than the others. */
struct excess {
    double all;
    double in_groups; /* the part before collectives, whether or not it was the last to arrive */
};

/* Which sites are made no slower. */
struct scenario {
    enum site_role role;
    size_t function_count;              /* 0 stands for all */
    uint32_t functions[MOST_FUNCTIONS]; /* STRTAB_NONE is code outside the program's functions */

    /* The results: */
    double lost;
    struct excess *excess; /* owned; by worker */
    double total_excess;
    uint32_t wait_path; /* in which others mostly waited for that, or SITE_ROOT */
};

static inline bool scenario_has(const struct scenario *scenario, const struct site *site)
{
    bool found = scenario->function_count == 0;
    for (size_t i = 0; i < scenario->function_count; i++)
        found |= site->function == scenario->functions[i];
    return found && site->role == scenario->role;
}

static inline bool loss_matters(const struct measured_run *run, double lost)
{
    return lost >= run->runtime * LEAST_LOSS;
}

/* Fills in the results. Release the scenarios on failure too. */
int savings_estimate(const struct causes *causes, const struct measured_run *run,
                     struct scenario *scenarios, size_t count, struct error *err);
void scenarios_release(struct scenario *scenarios, size_t count);

#endif
