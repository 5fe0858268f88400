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

/* Of the runtime. Two runs of one program often differ by less, so less is not worth a name. */
#define LEAST_LOSS (1.0 / 20)

enum {
    MOST_SCENARIOS = 7
};

/* Which sites are made no slower. */
struct scenario {
    enum site_role role;
    bool any_function;
    uint32_t function; /* if not any; STRTAB_NONE for code outside the program's functions */

    /* The results: */
    double lost;
    double *excess;     /* owned; by worker: how much longer it took there than the others */
    uint32_t wait_path; /* in which others mostly waited for that, or SITE_ROOT */
};

static inline bool scenario_has(const struct scenario *scenario, const struct site *site)
{
    return site->role == scenario->role &&
           (scenario->any_function || site->function == scenario->function);
}

/* Fills in the results. Free each `excess` on failure too. */
int savings_estimate(const struct causes *causes, const struct measured_run *run,
                     struct scenario *scenarios, size_t count, struct error *err);

#endif
