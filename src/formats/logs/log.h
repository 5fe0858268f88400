/*
 * Reads a run's text logs into the model of model/log.h.
 *
 *     find/      which files are logs, and of which ranks
 *     lines/     a line's prefix, stamp, level and text
 *     streams/   a file's lines, indexed
 *     labelled/  files that have several ranks' lines
 *     torchrun/  global ranks, and error.json
 */
#ifndef RANKFS_FORMATS_LOGS_LOG_H
#define RANKFS_FORMATS_LOGS_LOG_H

#include "model/log.h"
#include "model/table.h"

/*
 * Pinned, or NULL. It has all the run's workers. Those that the scope leaves out may have empty
 * streams and no notes among the problems, where that changes nothing for the others.
 */
const struct log *log_get(const struct scope *scope, struct error *err);

/* The same from the first lines of each file, for a merge in one pass. See the log's `scanner`. */
const struct log *log_heads_get(const struct scope *scope, struct error *err);

/* workers.tsv */
table_function log_workers_table;

extern const struct log_ops text_log_ops;

#endif
