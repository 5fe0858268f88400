/* The analyses of the trace of a run that has TRAIT_TRACE, whatever its format. */
#ifndef RANKFS_ANALYSIS_SCOPE_H
#define RANKFS_ANALYSIS_SCOPE_H

#include "analysis/efficiency/efficiency.h"
#include "analysis/trace/overview.h"

/* Each is pinned, or NULL. */
const struct timeline *scope_timeline(const struct scope *scope, struct error *err);
const struct overview *scope_overview(const struct scope *scope, struct error *err);
const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err);

#endif
