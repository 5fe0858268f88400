/* Per-rank traces in Chrome's JSON format, as PyTorch, JAX and viztracer write them. */
#ifndef RANKFS_FORMATS_CHROME_CHROME_H
#define RANKFS_FORMATS_CHROME_CHROME_H

#include "model/table.h"
#include "model/trace.h"
#include "run/finder.h"
#include "run/run.h"

/* Adds the run in the finder's directory, if it has one. */
int chrome_find(struct finder *finder, struct error *err);

/* The pinned trace, or NULL. */
const struct trace *chrome_trace(const struct scope *scope, struct error *err);

/* workers.tsv: a row for each file, from its two ends alone. */
table_function chrome_files_table;

/* tracks.tsv: a row for each worker of the trace. */
table_function chrome_tracks_table;

#endif
