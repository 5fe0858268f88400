/* The files of a series of metrics. */
#ifndef RANKFS_VIEWS_SERIES_VIEWS_H
#define RANKFS_VIEWS_SERIES_VIEWS_H

#include "base/strtab.h"
#include "merge/content.h"
#include "model/table.h"
#include "run/run.h"

/* all.tsv */
struct content *series_all_open(const struct scope *scope, struct error *err);

/* summary.tsv, by-step.tsv and summary.txt */
table_function series_summary_table, series_steps_table;
int series_summary_text(const struct scope *scope, struct buf *out, struct error *err);

/* The names of the files in plots/, and one of them. */
int series_plot_names(const struct scope *scope, struct strtab *names, struct error *err);
int series_plot(const struct scope *scope, const char *name, struct buf *out, struct error *err);

#endif
