/*
 * What the end of a trace says about its job: when it ran, how each rank ended, and which ranks
 * crashed or are waited for. A finished run costs a look at each rank's last events.
 *
 *     stop.h       what one rank was doing at its end
 *     stops.h      whether all traces end at one moment, at which the job stands still
 *     moment.h     the same for traces that do not say when they end
 *     waits.h      who waits for whom then
 *     culprits.h   which ranks are at fault
 */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_EVIDENCE_H
#define RANKFS_ANALYSIS_HANGS_TRACE_EVIDENCE_H

#include "analysis/trace/timeline.h"
#include "model/finding.h"

/*
 * Sets the times and fates of the empty `out`. It adds one finding if the job crashed or stands
 * still, and otherwise none. `timeline` must have no selectors.
 */
int trace_end_evidence(const struct timeline *timeline, struct evidence *out, struct error *err);

#endif
