/*
 * Finds the path behind an id. An NFS client may come back with a bare id at any time, even to a
 * later daemon, and a hash cannot be reversed. So each id that is handed out is logged with its
 * path, in the cache. Thread-safe.
 */
#ifndef RANKFS_TREE_ID_LOG_H
#define RANKFS_TREE_ID_LOG_H

#include "run/env.h"

struct id_log *id_log_open(struct env *env);

/* These accept NULL, which remembers nothing. */
void id_log_close(struct id_log *id_log);
/*
 * Call at each use of an id. Old logs are dropped, so one that stays in use is written to each new
 * log. `recorded` is the caller's note of which log has it, and 0 at first.
 */
void id_log_record(struct id_log *id_log, uint64_t id, const char *path,
                   atomic_uint_fast64_t *recorded);
/* The answer is only a hint: look the path up, and compare the id. */
bool id_log_find(struct id_log *id_log, uint64_t id, char path[static PATH_MAX]);

#endif
