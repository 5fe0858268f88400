/*
 * A log, in the cache, of the path behind each id that was given out. An NFS client may come back
 * with a bare id at any time, even to a later daemon, and a hash cannot be reversed. Thread-safe.
 */
#ifndef RANKFS_TREE_HANDLES_H
#define RANKFS_TREE_HANDLES_H

#include "run/env.h"

struct handles *handles_open(struct env *env);

/* These accept NULL, which remembers nothing. */
void handles_close(struct handles *handles);
/*
 * Call at each use of an id. Old logs are dropped, so one that stays in use is written to each new
 * log. `recorded` is the caller's note of which log has it, and 0 at first.
 */
void handles_record(struct handles *handles, uint64_t id, const char *path,
                    atomic_uint_fast64_t *recorded);
/* The answer is only a hint: look the path up, and compare the id. */
bool handles_recall(struct handles *handles, uint64_t id, char path[static PATH_MAX]);

#endif
