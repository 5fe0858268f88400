/*
 * Releases what nobody needs any more, so that a mount can follow a job for days. Thread-safe.
 *
 * The memos keep within their budgets of memory by themselves. But a value also holds descriptors,
 * and with them the disk space of files that have been replaced. So a thread drops what was made
 * from an old version, and closes idle inputs, a moment after their last use.
 */
#ifndef RANKFS_TREE_SWEEPER_H
#define RANKFS_TREE_SWEEPER_H

#include "tree/tree.h"

/* NULL without memory or threads. */
struct sweeper *sweeper_start(struct rankfs *fs);

/* Takes note of a run's newest version, which makes the one before it obsolete. Accepts NULL. */
void sweeper_note_newest(struct sweeper *sweeper, const struct run *run);

void sweeper_stop(struct sweeper *sweeper); /* and frees it; accepts NULL */

#endif
