/* Which lines of different ranks count as the same. */
#ifndef RANKFS_FORMATS_LOGS_LIKENESS_H
#define RANKFS_FORMATS_LOGS_LIKENESS_H

#include "formats/logs/log.h"

/*
 * A hash of a visible line (see line_visible) of this worker, without its times, hosts, pids and
 * the worker's own rank. Every other number counts: where in doubt, lines differ. The caller checks
 * `scratch`.
 */
uint64_t likeness(struct str visible, const struct log *log, const struct log_worker *worker,
                  struct buf *scratch);

#endif
