/* What the request handlers share. */
#ifndef RANKFS_FUSE_SESSION_H
#define RANKFS_FUSE_SESSION_H

#include "fuse/background.h"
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

/*
 * An NFS server opens a folder anew for each few hundred names. If each of those listed it again,
 * the time would grow with the square of its size.
 */
struct recent_listing {
    fuse_ino_t id;
    int64_t used_at;
    struct dirents *dirents;
};

enum {
    RECENT_LISTINGS = 4
};

struct session {
    const struct server_setup *setup;
    struct fuse_session *fuse;
    struct background background;
    pthread_mutex_t lock; /* guards all below, and the state of each task in the background */
    LIST_HEAD(, handle) handles; /* the kernel releases none of them if it is cut off */
    struct recent_listing recent[RECENT_LISTINGS];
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

/* The folder's latest listing, with one more user, if it was used a moment ago; else NULL. */
struct dirents *listing_recall(struct session *session, fuse_ino_t id);
void listing_remember(struct session *session, fuse_ino_t id, struct dirents *dirents);

#endif
