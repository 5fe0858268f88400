/* Per-rank traces in Chrome's JSON format, as PyTorch, JAX and viztracer write them. */
#ifndef RANKFS_FORMATS_CHROME_CHROME_H
#define RANKFS_FORMATS_CHROME_CHROME_H

#include "model/trace.h"
#include "run/finder.h"
#include "run/run.h"

/* Sets `*run` to the run in the finder's directory, or to NULL. */
int chrome_find(struct finder *finder, struct found **run, struct error *err);

/* The pinned trace, or NULL. */
const struct trace *chrome_trace(const struct scope *scope, struct error *err);

/* workers.tsv: a row for each file, from its two ends alone. */
int chrome_files_table(const struct scope *scope, struct buf *out, struct error *err);

/* tracks.tsv: a row for each worker of the trace. */
int chrome_tracks_table(const struct scope *scope, struct buf *out, struct error *err);

#endif
