/* What /proc says about the thread that made a request. A request gives only its id. */
#ifndef RANKFS_FUSE_PROCESS_H
#define RANKFS_FUSE_PROCESS_H

#include "base/array.h"

#include <sys/types.h>

/*
 * True if a pending signal will end it, or is one by which people ask a program to end, handled or
 * not. Also true if that cannot be told.
 */
bool process_is_told_to_end(pid_t thread);

struct groups {
    gid_t *items; /* owned */
    size_t count, capacity;
};

/*
 * Adds its supplementary groups. A thread that acts for someone else, as an NFS server's do, or
 * that we cannot see, gets those that the user database gives `uid`. False if memory is out.
 */
bool process_groups(pid_t thread, uid_t uid, gid_t gid, struct groups *groups);

#endif
