/*
 * What the handlers of a writable mount share. Each has the form
 *
 *     struct call call;
 *     if (call_begin(&call, request, id, TO_CHANGE))
 *         call_check(&call, unlinkat(call.inode->fd, name, 0));
 *     call_reply(&call);
 */
#ifndef RANKFS_FUSE_PASSTHROUGH_CALL_H
#define RANKFS_FUSE_PASSTHROUGH_CALL_H

#include "fuse/passthrough/identity.h"
#include "fuse/passthrough/inode.h"
#include "fuse/passthrough/passthrough.h"

#include <dirent.h>
#include <stdatomic.h>

struct passthrough {
    struct identity own;
    struct inodes inodes;
    bool exportable; /* an NFS server may come back with an id that we have forgotten */
    atomic_uint stand_ins;
    atomic_int_fast64_t refusal_logged_at;
    pthread_mutex_t lock;   /* guards these two: */
    struct map generations; /* of the merged folders that someone has "removed" */
    struct map lock_owners; /* from an inode's id to the first of them; see locks.c */
};

/* An open file or folder of RESULTS. */
struct real_file {
    struct inode *inode; /* pinned */
    int fd;
    DIR *dir;               /* of a folder; it owns `fd` */
    char *merged;           /* owned; the name of the folder's merged/, or NULL */
    struct fuse_ctx opener; /* pages of a shared mapping are written in this name */
    bool appends;           /* `fd` has O_APPEND; guarded by the handle's lock */
};

struct call {
    fuse_req_t request;
    struct passthrough *passthrough;
    struct inodes *inodes;
    struct inode *inode, *other; /* pinned, or NULL */
    struct sighting found;       /* its inode is pinned, or NULL */
    struct assumed assumed;
    int error; /* the first positive errno; sticky */
};

static inline struct passthrough *passthrough_of(fuse_req_t request)
{
    return session_of(request)->passthrough;
}

/* True for a file of RESULTS, and false for a merged one. */
bool is_real(fuse_req_t request, fuse_ino_t id);

/* True for "merged", "merged.rankfs" and so on. */
bool may_be_merged(const char *name);

/* The next five say whether the call is still free of errors. */

/* Assumes the caller's identity and pins the inode. For a merged file the error is EROFS. */
bool call_begin(struct call *call, fuse_req_t request, fuse_ino_t id, enum intent intent);
bool call_pin_other(struct call *call, fuse_ino_t id);
bool call_check(struct call *call, long result); /* of a system call */
bool call_take(struct call *call, int result);   /* 0, or a negative errno */
bool call_find(struct call *call, struct inode *folder, const char *name); /* sets `found` */

/* Each call ends with one of these. The first replies only to an error, and then returns false. */
bool call_end(struct call *call);
void call_reply(struct call *call);
void call_reply_entry(struct call *call); /* with what it has found */

/* As call_end, but what it has found becomes an entry, and counts as looked up. */
bool call_end_with_entry(struct call *call, struct fuse_entry_param *entry);

/* Each part sets its own handlers. */
void install_lookup(struct fuse_lowlevel_ops *handlers);
void install_names(struct fuse_lowlevel_ops *handlers);
void install_attributes(struct fuse_lowlevel_ops *handlers);
void install_files(struct fuse_lowlevel_ops *handlers);
void install_folders(struct fuse_lowlevel_ops *handlers);
void install_locks(struct fuse_lowlevel_ops *handlers);

#endif
