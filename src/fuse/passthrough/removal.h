/*
 * Lets rm -r succeed on a folder that shows a merged/.
 *
 * Removing a merged name succeeds and changes nothing. A listing has merged/ first, so that rm is
 * through with it before the inputs go. But rm -r *, and rm -r of a huge folder, take another order
 * and would miss a name that they were shown. So whoever has just removed a run's last input finds
 * an empty folder, a stand-in, in its place.
 */
#ifndef RANKFS_FUSE_PASSTHROUGH_REMOVAL_H
#define RANKFS_FUSE_PASSTHROUGH_REMOVAL_H

#include "fuse/passthrough/call.h"

/* Call it when a real name is removed from a folder. */
void removal_note(struct inode *folder, pid_t caller);

/* True if `caller` has just removed something from a folder that was listed with a merged/. */
bool removal_is_under_way(const struct inode *folder, pid_t caller);

/* For rmdir of the merged folder at `path`. */
void removal_pretend(struct passthrough *passthrough, const char *path);

bool is_stand_in(fuse_ino_t id);
fuse_ino_t stand_in_new(struct passthrough *passthrough);
struct stat stand_in_stat(fuse_req_t request, fuse_ino_t id);

#endif
