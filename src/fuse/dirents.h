/*
 * A folder's listing, in an order that survives changes. An entry's offset is a hash of its name,
 * so an NFS client that comes back for more after the folder has changed, or after a restart,
 * neither misses nor repeats a name.
 */
#ifndef RANKFS_FUSE_DIRENTS_H
#define RANKFS_FUSE_DIRENTS_H

#include "fuse/session.h"

/* NULL on failure. */
struct dirents *dirents_read(struct rankfs *fs, struct rankfs_node *folder,
                             struct rankfs_error *err);

/* To make one by hand: add the names, then sort it. All of these fail only if memory is out. */
struct dirents *dirents_new(void);
int dirents_add(struct dirents *dirents, const char *name, uint64_t id, mode_t type);
int dirents_add_first(struct dirents *dirents, const char *name, uint64_t id); /* one folder */
bool dirents_sort(struct dirents *dirents);

/* One more user, and one fewer. The last frees it. dirents_put accepts NULL. */
struct dirents *dirents_hold(struct dirents *dirents);
void dirents_put(struct dirents *dirents);

/* Replies with as many of the entries after `offset` as fit. */
void dirents_reply(const struct dirents *dirents, fuse_req_t request, size_t size, off_t offset);

#endif
