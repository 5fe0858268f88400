#include "fuse/session.h"

#include "base/clock.h"
#include "base/escape.h"
#include "fuse/caching.h"
#include "fuse/dirents.h"
#include "fuse/passthrough/passthrough.h"

#include <stdlib.h>

void reply_error(fuse_req_t request, const struct rankfs_error *err)
{
    const struct server_setup *setup = session_of(request)->setup;
    if (err->code == EIO || err->code == ENOMEM || err->code == ENOSPC || err->code == EMFILE ||
        err->code == EFBIG) {
        struct buf line = {0};
        escape_plain(&line, str_of(err->message));
        setup->log(setup->arg, buf_cstr(&line));
        buf_release(&line);
    }
    fuse_reply_err(request, err->code == ECANCELED ? EINTR : err->code);
}

struct handle *handle_new(struct session *session, struct rankfs_file *file)
{
    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        return NULL;
    *handle = (struct handle){.users = 1, .file = file};
    pthread_mutex_init(&handle->lock, NULL);
    pthread_mutex_lock(&session->lock);
    LIST_INSERT_HEAD(&session->handles, handle, link);
    pthread_mutex_unlock(&session->lock);
    return handle;
}

struct handle *handle_hold(struct session *session, struct handle *handle)
{
    pthread_mutex_lock(&session->lock);
    handle->users++;
    pthread_mutex_unlock(&session->lock);
    return handle;
}

void handle_put(struct session *session, struct handle *handle)
{
    pthread_mutex_lock(&session->lock);
    const bool last = --handle->users == 0;
    if (last)
        LIST_REMOVE(handle, link);
    pthread_mutex_unlock(&session->lock);
    if (!last)
        return;
    caching_release(session, handle);
    rankfs_file_close(handle->file);
    real_file_close(session->passthrough, handle->real);
    dirents_put(handle->dirents);
    pthread_mutex_destroy(&handle->lock);
    free(handle);
}

void reply_opened(fuse_req_t request, const struct fuse_file_info *info)
{
    struct session *session = session_of(request);
    struct handle *handle = handle_of(info);
    /* The lock publishes the finished handle to the threads that get its next requests. */
    pthread_mutex_lock(&session->lock);
    const int backing = handle->backing;
    pthread_mutex_unlock(&session->lock);
    const int result =
        backing ? backing_reply_open(request, info, backing) : fuse_reply_open(request, info);
    if (result < 0) /* no release will come */
        handle_put(session, handle);
}

/* The folder's latest listing, with one more user, if it was used a moment ago; else NULL. */
static struct dirents *listing_recall(struct session *session, fuse_ino_t id)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    struct recent_listing *recent = &session->recent[id % RECENT_LISTINGS];
    struct dirents *dirents = NULL;
    pthread_mutex_lock(&session->lock);
    if (recent->id == id && now - recent->used_at < SECOND) {
        recent->used_at = now;
        dirents = dirents_hold(recent->dirents);
    }
    pthread_mutex_unlock(&session->lock);
    return dirents;
}

static void listing_remember(struct session *session, fuse_ino_t id, struct dirents *dirents)
{
    struct recent_listing *recent = &session->recent[id % RECENT_LISTINGS];
    pthread_mutex_lock(&session->lock);
    struct dirents *older = recent->dirents;
    *recent = (struct recent_listing){id, clock_ns(CLOCK_MONOTONIC), dirents_hold(dirents)};
    pthread_mutex_unlock(&session->lock);
    dirents_put(older);
}

void reply_listing(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                   struct handle *handle, dirents_source *list)
{
    struct session *session = session_of(request);
    handle_hold(session, handle);
    pthread_mutex_lock(&handle->lock);
    if (!handle->dirents && offset)
        handle->dirents = listing_recall(session, id);
    if (!handle->dirents || !offset) {
        dirents_put(handle->dirents);
        handle->dirents = list(request, id, handle);
        if (handle->dirents)
            listing_remember(session, id, handle->dirents);
    }
    if (handle->dirents)
        dirents_reply(handle->dirents, request, size, offset);
    pthread_mutex_unlock(&handle->lock);
    handle_put(session, handle);
}
