/*
 * Says from a job's logs why it died or hung.
 *
 *     incident.h, statements.h   one error; what a launcher says
 *     ending.h, report.h         how one log ends; the same for all logs of a run
 *     roster.h, outcomes.h       each rank by all runs of the job; who failed, and who suffered
 *     absence.h                  whom the others waited for
 *     roles.h                    each distinct error, as a cause, a consequence or survived
 */
#ifndef RANKFS_ANALYSIS_FAILURES_FAILURES_H
#define RANKFS_ANALYSIS_FAILURES_FAILURES_H

#include "analysis/failures/roster.h"
#include "model/finding.h"

/*
 * Adds at least one finding to `out`, and its fates. Returns the testimony that shows the first
 * finding best: the paths are those of its run. Check `out` afterwards.
 */
size_t failures_evidence(const struct roster *roster, struct evidence *out);

#endif
