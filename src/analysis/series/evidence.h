/* What a job's own metrics say: where one stops being finite, and whose steps take longer. */
#ifndef RANKFS_ANALYSIS_SERIES_EVIDENCE_H
#define RANKFS_ANALYSIS_SERIES_EVIDENCE_H

#include "model/finding.h"
#include "run/run.h"

int series_evidence(const struct scope *scope, struct evidence *out, struct error *err);

#endif
