/* What the request handlers share. */
#ifndef RANKFS_FUSE_SESSION_H
#define RANKFS_FUSE_SESSION_H

#include "base/map.h"
#include "fuse/background.h"
#include "fuse/options.h"
#include "fuse/protocol.h"

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <sys/queue.h>

/* How many seconds the kernel may trust what changes in place, and what never changes. */
#define BRIEFLY 0.5
#define LONG 60.0

/* An open file or folder. */
struct handle {
    LIST_ENTRY(handle) link; /* these two are guarded by the session's lock */
    size_t users;
    struct rankfs_file *file;
    bool mirrored;          /* `file` is one of RESULTS */
    bool advances;          /* `file` grows, and the kernel reads it without asking for its size */
    struct real_file *real; /* in its place, for what a writable mount has in RESULTS */
    fuse_ino_t counted;     /* its file, if it counts among the session's `opens`; else 0 */
    int backing;            /* see caching.h; or 0 */
    pthread_mutex_t lock;   /* guards the listing */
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
    struct mount_choices choices;
    struct features features;
    struct passthrough *passthrough; /* NULL if the mount is read-only */
    struct background background;
    pthread_mutex_t lock; /* guards all below, and the state of each task in the background */
    LIST_HEAD(, handle) handles; /* the kernel releases none of them if it is cut off */
    struct map opens;            /* by a file's id; see caching.c */
    struct recent_listing recent[RECENT_LISTINGS];
};

/* The handlers of a read-only mount. */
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

static inline struct handle *handle_of(const struct fuse_file_info *info)
{
    return (struct handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr) */
}

/* Answers an open with the handle in `info`, or frees that if the caller is gone. */
void reply_opened(fuse_req_t request, const struct fuse_file_info *info);

/* Lists an open folder; or replies with an error, and returns NULL. */
typedef struct dirents *dirents_source(fuse_req_t request, fuse_ino_t id,
                                       const struct handle *handle);

/* Answers a readdir. The folder is listed anew at offset 0. */
void reply_listing(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                   struct handle *handle, dirents_source *list);

#endif
