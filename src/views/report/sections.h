/* The report's sections on efficiency and on a profile. */
#ifndef RANKFS_VIEWS_REPORT_SECTIONS_H
#define RANKFS_VIEWS_REPORT_SECTIONS_H

#include "analysis/efficiency/efficiency.h"
#include "analysis/profile/hotspots.h"

/* The tree of POP metrics with its assumptions, beside the largest waits. */
void report_efficiency(const struct efficiency *efficiency, struct buf *out);

/* The functions on the critical path; nothing if that is unknown. */
void report_critical_path(const struct efficiency *efficiency, struct buf *out);

/* A sentence or two on the largest function and the straggler, as HTML. */
void report_profile_verdict(const struct metric *metric, const struct hotspots *hotspots,
                            struct buf *out);

void report_top_functions(const struct metric *metric, const struct hotspots *hotspots,
                          struct buf *out);

/* Nothing if no function is uneven. */
void report_uneven_functions(const struct metric *metric, const struct hotspots *hotspots,
                             struct buf *out);

#endif
