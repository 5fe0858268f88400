/*
 * A writable mount. Each request about a file of RESULTS becomes the same system call on that
 * file, made as the caller, and is answered when that has returned: the daemon holds back no data.
 * None of this goes through the library, so none of it waits for what the library computes.
 * Requests about merged files go on to the handlers of a read-only mount.
 *
 *   identity    acting as the caller
 *   inode       from an id to a file
 *   call        what every handler begins and ends with
 *   lookup      from a name to an id; where merged/ joins the tree
 *   names       making, removing and renaming
 *   attributes  stat, chmod and the like
 *   files       open, read and write
 *   folders     listings
 *   removal     rm -r through a merged/
 *   locks       flock and fcntl
 */
#ifndef RANKFS_FUSE_PASSTHROUGH_PASSTHROUGH_H
#define RANKFS_FUSE_PASSTHROUGH_PASSTHROUGH_H

#include "fuse/session.h"

/* Before mounting. NULL on failure, which is logged. */
struct passthrough *passthrough_new(const struct server_setup *setup);
void passthrough_free(struct passthrough *passthrough); /* accepts NULL */

/* Puts its handlers in place of those of a read-only mount. */
void passthrough_install(struct fuse_lowlevel_ops *handlers);

/* Accepts NULL. */
void real_file_close(struct passthrough *passthrough, struct real_file *file);

/* Adapts what a merged folder shows, so that rm -r gets through it. */
void passthrough_show_folder(struct passthrough *passthrough, struct fuse_entry_param *entry);

#endif
