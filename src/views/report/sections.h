/* The report's sections on efficiency, on a training job and on a profile. */
#ifndef RANKFS_VIEWS_REPORT_SECTIONS_H
#define RANKFS_VIEWS_REPORT_SECTIONS_H

#include "analysis/efficiency/efficiency.h"
#include "analysis/gpu/usage.h"
#include "analysis/profile/hotspots.h"
#include "analysis/steps/steps.h"

/* The tree of POP metrics with its assumptions, beside the largest waits. */
void report_efficiency(const struct efficiency *efficiency, struct buf *out);

/* The functions on the critical path; nothing if that is unknown. */
void report_critical_path(const struct efficiency *efficiency, struct buf *out);

/* Each of these needs at least one of what it shows. */
void report_steps(const struct step_costs *steps, struct buf *out);
void report_gpus(const struct gpu_usage *usage, struct buf *out);
int report_collectives(const struct causes *causes, struct buf *out, struct error *err);

/* A sentence or two on the largest function and the straggler, as HTML. */
void report_profile_verdict(const struct metric *metric, const struct hotspots *hotspots,
                            struct buf *out);

void report_top_functions(const struct profile *profile, const struct metric *metric,
                          const struct hotspots *hotspots, struct buf *out);

/* Nothing if no function is uneven. */
void report_uneven_functions(const struct metric *metric, const struct hotspots *hotspots,
                             struct buf *out);

#endif
