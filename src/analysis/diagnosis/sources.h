/* Which runs have something to say about their job, and the analysis that says it. */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_SOURCES_H
#define RANKFS_ANALYSIS_DIAGNOSIS_SOURCES_H

#include "model/finding.h"
#include "run/run.h"

bool run_has_evidence(const struct run *run);

/* Fills the empty `out`, for a run that has evidence. */
int run_evidence(const struct scope *scope, struct evidence *out, struct error *err);

#endif
