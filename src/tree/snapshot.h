/* Turns the names that a format found into a run: stats the inputs, and gives it its version. */
#ifndef RANKFS_TREE_SNAPSHOT_H
#define RANKFS_TREE_SNAPSHOT_H

#include "formats/format.h"

/* Fills the zeroed `draft`. The caller may then add parts. */
int snapshot_take(struct run *draft, struct env *env, const char *directory, const char *merged,
                  const struct found *found, struct error *err);

/* The pinned run of the draft's version: an earlier one if nothing has changed, else the draft. */
const struct run *snapshot_intern(struct run *draft, struct env *env, struct error *err);

/* The pinned run of this version, if it is in memory. */
const struct run *snapshot_find(struct env *env, uint64_t version);

/* Call it for each draft, also after a failure or after snapshot_intern. */
void snapshot_release(struct run *draft);

#endif
