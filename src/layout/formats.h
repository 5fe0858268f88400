/* The table of formats, and what any run can be asked, whatever its format. */
#ifndef RANKFS_LAYOUT_FORMATS_H
#define RANKFS_LAYOUT_FORMATS_H

#include "layout/entry.h"

/* Each format in the order in which they may claim files, and then NULL. */
const struct format *format_at(size_t index);

/* The files that only this run's format has, or NULL. */
const struct entry *run_own_entries(const struct run *run);

/* The run's workers.tsv. */
table_function run_workers;

/* ENOENT if a selector names something that the run does not have. */
int run_check_selection(const struct scope *scope, struct error *err);

/* Reads every input of the run, and appends all that is wrong. */
int run_problems(const struct scope *scope, struct problems *out, struct error *err);

#endif
