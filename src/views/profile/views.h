/* The files of profile/, but for flamegraph.h and folded.h. Each appends a whole file to `out`. */
#ifndef RANKFS_VIEWS_PROFILE_VIEWS_H
#define RANKFS_VIEWS_PROFILE_VIEWS_H

#include "model/profile/profile.h"

typedef int profile_view(const struct profile *profile, struct buf *out, struct error *err);
typedef int metric_view(const struct profile *profile, const struct metric *metric, struct buf *out,
                        struct error *err);

profile_view profile_functions_table, profile_metrics_table, profile_counters_table;

metric_view metric_summary;
metric_view metric_functions_table, metric_workers_table, metric_lines_table;
metric_view metric_tree_text;
metric_view metric_pprof;

#endif
