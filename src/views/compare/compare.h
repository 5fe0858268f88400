/* The files of compare/. */
#ifndef RANKFS_VIEWS_COMPARE_COMPARE_H
#define RANKFS_VIEWS_COMPARE_COMPARE_H

#include "analysis/profile/changes.h"
#include "model/table.h"

/* METRIC.tsv: a row for each function, a column for each run that has the metric, and their sum. */
void compare_table(const struct comparison *comparison, const struct compared_metric *metric,
                   struct table *out);

/* What the summary's opening sentence is about. */
struct headline {
    const struct compared_metric *metric; /* with `change`, from main_change */
    struct change change;
    struct evidence before, after; /* of the base, and of the run in the change's column */
};

/* One sentence: what changed most, and whether the cause of waiting has moved. */
void compare_headline(const struct comparison *comparison, struct headline *headline,
                      struct buf *out);

/* summary.txt: the base, that sentence, and for each metric the totals and the largest changes. */
void compare_summary(const struct comparison *comparison, struct headline *headline,
                     struct buf *out);

#endif
