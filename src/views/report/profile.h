/* The report's sections on a profile. */
#ifndef RANKFS_VIEWS_REPORT_PROFILE_H
#define RANKFS_VIEWS_REPORT_PROFILE_H

#include "analysis/profile/hotspots.h"

/* A sentence or two on the largest function and the straggler, as HTML. */
void report_profile_verdict(const struct metric *metric, const struct hotspots *hotspots,
                            struct buf *out);

void report_top_functions(const struct metric *metric, const struct hotspots *hotspots,
                          struct buf *out);

/* Nothing if no function is uneven. */
void report_uneven_functions(const struct metric *metric, const struct hotspots *hotspots,
                             struct buf *out);

#endif
