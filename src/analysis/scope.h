/* The analyses of the trace of a run that has TRAIT_TRACE, whatever its format. */
#ifndef RANKFS_ANALYSIS_SCOPE_H
#define RANKFS_ANALYSIS_SCOPE_H

#include "analysis/efficiency/efficiency.h"
#include "analysis/trace/overview.h"

/* True if the run has a trace, of a format that records waits. */
bool run_has_efficiency(const struct run *run);

/* Each is pinned, or NULL. The efficiency is that of ASPECT_RANKS. */
const struct trace *scope_trace(const struct scope *scope, enum trace_aspect aspect,
                                struct error *err);
const struct timeline *scope_aspect(const struct scope *scope, enum trace_aspect aspect,
                                    struct error *err);
const struct timeline *scope_timeline(const struct scope *scope, struct error *err); /* recorded */
const struct overview *scope_overview(const struct scope *scope, struct error *err);
const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err);

/* Fills the empty `out` with how the traced job ended, and the findings of its slowness. */
int scope_trace_evidence(const struct scope *scope, struct evidence *out, struct error *err);

/* The same from the profile of a run that has TRAIT_PROFILE. */
int scope_profile_evidence(const struct scope *scope, struct evidence *out, struct error *err);

#endif
