/* From the costs of delays to the few findings that are worth acting on. */
#ifndef RANKFS_ANALYSIS_CAUSES_FINDINGS_H
#define RANKFS_ANALYSIS_CAUSES_FINDINGS_H

#include "analysis/causes/causes.h"

/* Fills `causes->evidence` from `causes->costs`, which must still have their gaps. */
int findings_add(struct causes *causes, const struct measured_run *run, struct error *err);

/*
 * Appends them to other evidence, to which lack of memory sticks. If that has a failure, they are
 * about the time before it, which may be short. So only those are added that name ranks and matter
 * for a run of `whole` ns.
 */
void findings_copy(const struct causes *causes, double whole, struct evidence *out);

#endif
