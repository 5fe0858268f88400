/* The files of profile/, but for flamegraph.h and folded.h. Each appends a whole file to `out`. */
#ifndef RANKFS_VIEWS_PROFILE_VIEWS_H
#define RANKFS_VIEWS_PROFILE_VIEWS_H

#include "model/finding.h"
#include "model/profile/profile.h"
#include "model/table.h"

typedef int metric_view(const struct profile *profile, const struct metric *metric, struct buf *out,
                        struct error *err);

metric_view metric_tree_text, metric_pprof;

/* It leads with `cause`, which is what the run's trace says of its slowness, or NULL. */
typedef int summary_view(const struct profile *profile, const struct metric *metric,
                         const struct finding *cause, struct buf *out, struct error *err);

summary_view metric_summary;

typedef int profile_table(const struct profile *profile, struct table *out, struct error *err);
typedef int metric_table(const struct profile *profile, const struct metric *metric,
                         struct table *out, struct error *err);

profile_table profile_functions_table, profile_metrics_table, profile_counters_table;
metric_table metric_functions_table, metric_workers_table, metric_lines_table;

#endif
