/*
 * Lets one thread of the daemon act as the caller, so that the filesystem under RESULTS itself
 * decides what is allowed, whose a new file is and whose quota it counts against. Only root can.
 *
 * Call nothing in the library between identity_assume and identity_restore: the threads that it
 * starts would keep the caller's identity, and it would write the cache in the caller's name.
 */
#ifndef RANKFS_FUSE_PASSTHROUGH_IDENTITY_H
#define RANKFS_FUSE_PASSTHROUGH_IDENTITY_H

#include "fuse/process.h"

#include <fuse_lowlevel.h>

/* The daemon's own. */
struct identity {
    uid_t uid;
    gid_t gid;
    struct groups groups;
};

/* False if memory is out. Free `groups.items` either way. */
bool identity_init(struct identity *own);

/* For a file that is open, the caller's groups no longer matter, and are not looked up. */
enum intent {
    TO_READ,       /* where the daemon cannot act as the caller, the kernel's check is enough */
    TO_READ_OPEN,  /* the same */
    TO_WRITE_OPEN, /* where it cannot, it writes as the user who opened the file, but not as root */
    TO_CHANGE,     /* where it cannot, the request is refused */
    TO_CREATE      /* the same, with the caller's umask */
};

/* What identity_restore has to undo. */
struct assumed {
    bool ids, umask;
    mode_t own_umask;
};

/* 0 or a negative errno. Restore in both cases. */
int identity_assume(const struct identity *own, const struct fuse_ctx *caller, enum intent intent,
                    struct assumed *assumed);
void identity_restore(const struct identity *own, const struct assumed *assumed);

#endif
