/*
 * A log, in the cache, of the path behind each id that was given out. An NFS client may come back
 * with a bare id at any time, even to a later daemon, and a hash cannot be reversed. Thread-safe.
 */
#ifndef RANKFS_TREE_HANDLES_H
#define RANKFS_TREE_HANDLES_H

#include "model/env.h"

struct handles *handles_open(struct env *env);

/* These accept NULL, which remembers nothing. */
void handles_close(struct handles *handles);
void handles_record(struct handles *handles, uint64_t id, const char *path);
/* The answer is only a hint: look the path up, and compare the id. */
bool handles_recall(struct handles *handles, uint64_t id, char path[static PATH_MAX]);

#endif
