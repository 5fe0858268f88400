/*
 * Tells the ranks that failed by themselves from their victims. No times are compared for that:
 * tracebacks have none, and a victim may well report before the culprit does.
 */
#ifndef RANKFS_ANALYSIS_FAILURES_OUTCOMES_H
#define RANKFS_ANALYSIS_FAILURES_OUTCOMES_H

#include "analysis/failures/roster.h"

/* Sets each rank's outcome, and the counts. False if memory is out. */
bool decide_outcomes(struct roster *roster);

#endif
