#include "fuse/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/escape.h"
#include "fuse/dirents.h"

#include <stdlib.h>

enum {
    /* Each caller that waits for an index takes one, and others must still be served. */
    MOST_THREADS = 512,
    MOST_IDLE_THREADS = 16
};

const char *server_option_name(size_t index)
{
    static const char *const names[] = {"allow_other",  "allow_root",
                                        "auto_unmount", "default_permissions",
                                        "fsname",       "subtype",
                                        "max_read",     "debug",
                                        "clone_fd",     "max_idle_threads",
                                        "max_threads",  "ro",
                                        "rw",           "suid",
                                        "nosuid",       "dev",
                                        "nodev",        "exec",
                                        "noexec",       "atime",
                                        "noatime",      "relatime",
                                        "nodiratime",   "async",
                                        "sync",         "dirsync",
                                        "context",      "fscontext",
                                        "defcontext",   "rootcontext",
                                        "defaults",     "nofail",
                                        "_netdev",      "auto",
                                        "noauto",       "user",
                                        "users",        "nouser",
                                        "strictatime"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

/* Those that only mean something to mount(8), and those that would undo a promise. */
static bool is_dropped(struct str name)
{
    static const char *const dropped[] = {
        "rw",   "suid",  "dev",    "defaults", "nofail",      "_netdev",    "auto",   "noauto",
        "user", "users", "nouser", "relatime", "strictatime", "nodiratime", "subtype"};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        if (str_is(name, dropped[i]))
            return true;
    return false;
}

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
    rankfs_file_close(handle->file);
    dirents_put(handle->dirents);
    pthread_mutex_destroy(&handle->lock);
    free(handle);
}

struct dirents *listing_recall(struct session *session, fuse_ino_t id)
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

void listing_remember(struct session *session, fuse_ino_t id, struct dirents *dirents)
{
    struct recent_listing *recent = &session->recent[id % RECENT_LISTINGS];
    pthread_mutex_lock(&session->lock);
    struct dirents *older = recent->dirents;
    *recent = (struct recent_listing){id, clock_ns(CLOCK_MONOTONIC), dirents_hold(dirents)};
    pthread_mutex_unlock(&session->lock);
    dirents_put(older);
}

struct loop_choices {
    bool clone_fd;
    uint64_t idle_threads, threads;
};

static bool build_arguments(const struct server_setup *setup, struct fuse_args *arguments,
                            struct loop_choices *loop)
{
    struct buf source = {0};
    buf_printf(&source, "fsname=%s", setup->source);
    char *options = NULL;
    /* Sizes are exact only with default_permissions; see look_up in operations.c. */
    bool built = fuse_opt_add_opt(&options, "ro,default_permissions,subtype=rankfs") == 0 &&
                 fuse_opt_add_opt_escaped(&options, buf_cstr(&source)) == 0 && !source.failed &&
                 (!setup->debug || fuse_opt_add_opt(&options, "debug") == 0);
    for (size_t i = 0; built && i < setup->option_count; i++) {
        struct str value = str_of(setup->options[i]);
        const struct str name = str_take_until(&value, '=');
        if (str_is(name, "clone_fd"))
            loop->clone_fd = true;
        else if (!(str_is(name, "max_idle_threads") && str_to_u64(value, &loop->idle_threads)) &&
                 !(str_is(name, "max_threads") && str_to_u64(value, &loop->threads)) &&
                 !is_dropped(name))
            built = fuse_opt_add_opt_escaped(&options, setup->options[i]) == 0;
    }
    built = built && fuse_opt_add_arg(arguments, "rankfs") == 0 &&
            fuse_opt_add_arg(arguments, "-o") == 0 && fuse_opt_add_arg(arguments, options) == 0;
    free(options);
    buf_release(&source);
    return built;
}

static int serve(struct fuse_session *fuse, const struct loop_choices *loop)
{
    const unsigned idle_threads = (unsigned)MIN(loop->idle_threads, MOST_THREADS);
#if FUSE_USE_VERSION >= 312
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    if (!config)
        return -ENOMEM;
    fuse_loop_cfg_set_clone_fd(config, loop->clone_fd);
    fuse_loop_cfg_set_idle_threads(config, idle_threads);
    fuse_loop_cfg_set_max_threads(config, (unsigned)MIN(MAX(loop->threads, 2), MOST_THREADS));
    const int result = fuse_session_loop_mt(fuse, config);
    fuse_loop_cfg_destroy(config);
    return result;
#else
    return fuse_session_loop_mt(fuse, &(struct fuse_loop_config){loop->clone_fd, idle_threads});
#endif
}

static void wind_down(struct session *session)
{
    rankfs_cancel(session->setup->fs);
    background_release(&session->background);
    for (struct handle *handle = LIST_FIRST(&session->handles), *next; handle; handle = next) {
        next = LIST_NEXT(handle, link);
        handle_put(session, handle);
    }
    for (size_t i = 0; i < RECENT_LISTINGS; i++)
        dirents_put(session->recent[i].dirents);
}

bool server_run(const struct server_setup *setup)
{
    struct session session = {.setup = setup, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
    struct loop_choices loop = {false, MOST_IDLE_THREADS, MOST_THREADS};
    if (build_arguments(setup, &arguments, &loop))
        session.fuse = fuse_session_new(&arguments, &operations, sizeof operations, &session);
    fuse_opt_free_args(&arguments);
    if (!session.fuse)
        return false;
    bool served = fuse_set_signal_handlers(session.fuse) == 0 &&
                  fuse_session_mount(session.fuse, setup->mountpoint) == 0;
    if (served) {
        background_init(&session.background);
        setup->mounted(setup->arg);
        served = serve(session.fuse, &loop) >= 0; /* above 0 is the signal that ended it */
        fuse_session_unmount(session.fuse);
        wind_down(&session);
    }
    fuse_remove_signal_handlers(session.fuse);
    fuse_session_destroy(session.fuse);
    return served;
}
