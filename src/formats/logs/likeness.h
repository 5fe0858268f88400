/* Which lines of different ranks count as the same. */
#ifndef RANKFS_FORMATS_LOGS_LIKENESS_H
#define RANKFS_FORMATS_LOGS_LIKENESS_H

#include "formats/logs/log.h"

/* "took 0.52 s": a slow rank is worth seeing, but not how long each waited for a timeout. */
enum durations {
    EXACT_DURATIONS,
    ANY_DURATIONS
};

/*
 * A hash of what the worker said in a visible line (see line_visible), without times, hosts, pids,
 * addresses and its own rank. Every other number counts: where in doubt, lines differ. The caller
 * checks `scratch`.
 */
uint64_t likeness(const struct log_line *line, const struct log *log,
                  const struct log_worker *worker, enum durations durations, struct buf *scratch);

#endif
