/*
 * Whom a history of collectives shows to be at fault: the ranks that called something else than
 * their group, or those that are waited for and wait for nobody.
 *
 * Records alone seldom show that a job has stopped. So this takes what other files say of the same
 * job, and may be asked again once that is known. For example, where all records end in the same
 * collective and one rank has none, the finding is `unknown` by itself, and a hang of that rank
 * after a timeout.
 */
#ifndef RANKFS_ANALYSIS_HANGS_HANGS_H
#define RANKFS_ANALYSIS_HANGS_HANGS_H

#include "model/finding.h"
#include "model/history/history.h"

/*
 * Adds at least one finding to `out`, and sets its fates and times. `known` may be NULL; only its
 * `fates` and `timed_out` are read. The findings' paths are those of a run with a history.
 */
int hangs_evidence(const struct history *history, const struct evidence *known,
                   struct evidence *out, struct error *err);

#endif
