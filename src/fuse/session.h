/* What the request handlers share. */
#ifndef RANKFS_FUSE_SESSION_H
#define RANKFS_FUSE_SESSION_H

#include "fuse/server.h"

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <sys/queue.h>

/* An open file or folder. */
struct handle {
    LIST_ENTRY(handle) link; /* these two are guarded by the session's lock */
    size_t users;
    struct rankfs_file *file;
    pthread_mutex_t lock; /* guards the listing */
    struct dirents *dirents;
};

struct session {
    const struct server_setup *setup;
    struct fuse_session *fuse;
    pthread_mutex_t lock; /* guards all below, and the state of each errand */
    pthread_cond_t errand_done;
    size_t errands;
    LIST_HEAD(, handle) handles; /* the kernel releases none of them if it is cut off */
};

extern const struct fuse_lowlevel_ops operations;

static inline struct session *session_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

/* Logs the error, if it is news to an administrator, and replies with its code. */
void reply_error(fuse_req_t request, const struct rankfs_error *err);

/* A new handle takes over `file`, which is NULL for a folder, and has one user. */
struct handle *handle_new(struct session *session, struct rankfs_file *file);
struct handle *handle_hold(struct session *session, struct handle *handle);
void handle_put(struct session *session, struct handle *handle);

#endif
