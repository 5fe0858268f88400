/*
 * The first stage of a pipeline makes all others wait, and so does the rank that goes first through
 * a critical section. Such a rank is not slow: the others do the same work, only later.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_TURNS_H
#define RANKFS_ANALYSIS_CAUSES_TURNS_H

#include "analysis/causes/savings.h"

/* Whether all ranks have about as much work over the whole run. */
bool work_is_even(const struct measured_run *run);

/*
 * 1 if others spend as long in the scenario's sites as the first of `ranks`, and 0 if not. It reads
 * the events of a few ranks again, unless that rank has clearly more work than they.
 */
int ranks_take_turns(struct causes *causes, const struct measured_run *run,
                     const struct scenario *scenario, const struct ranges *ranks,
                     struct error *err);

#endif
