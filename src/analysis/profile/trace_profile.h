/* A timeline's profile: the metric "time", in seconds, and a counter for each name with values. */
#ifndef RANKFS_ANALYSIS_PROFILE_TRACE_PROFILE_H
#define RANKFS_ANALYSIS_PROFILE_TRACE_PROFILE_H

#include "analysis/trace/timeline.h"
#include "model/profile/profile.h"

/* Pinned, or NULL. A call that the window cuts counts as one call, with its time inside. */
const struct profile *trace_profile_get(const struct timeline *timeline, struct error *err);

#endif
