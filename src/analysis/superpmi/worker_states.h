/* How each worker ended. No file records that, so it is deduced. */
#ifndef RANKFS_ANALYSIS_SUPERPMI_WORKER_STATES_H
#define RANKFS_ANALYSIS_SUPERPMI_WORKER_STATES_H

#include "analysis/superpmi/analysis.h"

/* Fills the statuses, suspects and counts from the rest, and adds what is wrong with them. */
int spmi_deduce_states(struct spmi_analysis *analysis, const struct run *run, struct error *err);

#endif
