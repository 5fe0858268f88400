/* Which runs have something to say about their job, and the analysis that says it. */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_SOURCES_H
#define RANKFS_ANALYSIS_DIAGNOSIS_SOURCES_H

#include "model/finding.h"
#include "run/run.h"

bool run_has_evidence(const struct run *run);

/* Fills the empty `out`, for a run that has evidence. */
int run_evidence(const struct scope *scope, struct evidence *out, struct error *err);

/* A history of collectives says more once it is `known` how the ranks of its job ended. */
bool run_has_history(const struct run *run);
int run_history_evidence(const struct scope *scope, const struct evidence *known,
                         struct evidence *out, struct error *err);

#endif
