/* The files of compare/. */
#ifndef RANKFS_VIEWS_COMPARE_COMPARE_H
#define RANKFS_VIEWS_COMPARE_COMPARE_H

#include "analysis/profile/comparison.h"
#include "model/table.h"

/* METRIC.tsv: a row for each function, a column for each run that has the metric, and their sum. */
void compare_table(const struct comparison *comparison, const struct compared_metric *metric,
                   struct table *out);

/* summary.txt: for each metric the runs' totals, and the functions that changed most. */
void compare_summary(const struct comparison *comparison, struct buf *out);

#endif
