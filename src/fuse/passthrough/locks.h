/*
 * flock and fcntl locks are taken on the files of RESULTS, so they hold against processes outside
 * the mount, and on other machines if the filesystem sees to that. On a merged file, which nobody
 * writes, every lock is granted.
 */
#ifndef RANKFS_FUSE_PASSTHROUGH_LOCKS_H
#define RANKFS_FUSE_PASSTHROUGH_LOCKS_H

#include "fuse/passthrough/call.h"

/* Ends the fcntl locks that `*owner` has on the file; without one, those first taken through it. */
void locks_release(struct passthrough *passthrough, const struct real_file *file,
                   const uint64_t *owner);

#endif
