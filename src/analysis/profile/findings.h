/*
 * What a profile alone says of slowness. It has sums and no order of events, so it shows a rank
 * that works longer than the others throughout, and not one whose turn to be late comes and goes.
 */
#ifndef RANKFS_ANALYSIS_PROFILE_FINDINGS_H
#define RANKFS_ANALYSIS_PROFILE_FINDINGS_H

#include "model/finding.h"
#include "model/profile/profile.h"

/* Adds one finding, whose basis is never exact. */
int profile_evidence(const struct profile *profile, struct evidence *out, struct error *err);

#endif
