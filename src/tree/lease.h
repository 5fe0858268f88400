/*
 * While a job writes, a merged file has a new version every moment. But cp takes a file's size,
 * opens it, and fails if that is no longer the same file. So a name holds on to its version until
 * a second after the size is first known, and a little longer while a lookup awaits its open.
 * With many readers there is always one between the two, so when the name moves on, each caller
 * that has just been given the old version still gets it for a moment.
 */
#ifndef RANKFS_TREE_LEASE_H
#define RANKFS_TREE_LEASE_H

#include "tree/node.h"

/* Takes the pinned newest node of a merged file, and returns the pinned one that its name gives. */
struct rankfs_node *lease_version(struct rankfs_node *newest, uint64_t caller);

#endif
