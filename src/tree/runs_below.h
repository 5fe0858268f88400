/* The part of the root's README.txt that lists the runs in the folders below. */
#ifndef RANKFS_TREE_RUNS_BELOW_H
#define RANKFS_TREE_RUNS_BELOW_H

#include "tree/directory.h"

/*
 * Appends it, from a look at a bounded number of directories; nothing if they hold no run and no
 * unread file. A shared mount leaves out what not all readers of the README.txt may list.
 */
int runs_below_describe(struct rankfs *fs, struct buf *out, struct error *err);

#endif
