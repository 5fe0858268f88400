#include "fuse/server.h"

#include "base/io.h"
#include "base/spawn.h"
#include "fuse/caching.h"
#include "fuse/dirents.h"
#include "fuse/passthrough/passthrough.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

static int serve(struct fuse_session *fuse, const struct mount_choices *choices)
{
#if FUSE_USE_VERSION >= 312
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    if (!config)
        return -ENOMEM;
    fuse_loop_cfg_set_clone_fd(config, choices->clone_fd);
    fuse_loop_cfg_set_max_threads(config, choices->threads); /* the idle ones are held against it */
    fuse_loop_cfg_set_idle_threads(config, choices->idle_threads);
    const int result = fuse_session_loop_mt(fuse, config);
    fuse_loop_cfg_destroy(config);
    return result;
#else
    return fuse_session_loop_mt(
        fuse, &(struct fuse_loop_config){choices->clone_fd, choices->idle_threads});
#endif
}

/* Only fusermount3's message tells why it has refused, so that is read on its way to stderr. */
static bool mount_and_explain(const struct session *session)
{
    const struct server_setup *setup = session->setup;
    const int messages = open_in_memory("messages", STR(""));
    const int before = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    const bool reading = messages >= 0 && before >= 0 && dup2(messages, STDERR_FILENO) >= 0;
    const bool mounted = fuse_session_mount(session->fuse, setup->mountpoint) == 0;
    char text[4096];
    const ssize_t size = reading ? read_at(messages, text, sizeof text, 0) : 0;
    if (reading)
        dup2(before, STDERR_FILENO);
    if (size > 0)
        write_all(STDERR_FILENO, text, (size_t)size);
    if (size > 0 && str_find((struct str){text, (size_t)size}, "mounting over filesystem type"))
        setup->log(setup->arg,
                   "fusermount3 lets users mount only over the filesystems that it lists, and this "
                   "one is not among them; use a separate mount point, such as a folder in /tmp, "
                   "with -o writable if jobs are to write through it");
    if (messages >= 0)
        close(messages);
    if (before >= 0)
        close(before);
    return mounted;
}

/* libfuse does not know this flag. */
static void forbid_symlinks(const struct server_setup *setup)
{
#ifdef MOUNT_ATTR_NOSYMFOLLOW
    struct mount_attr flags = {.attr_set = MOUNT_ATTR_NOSYMFOLLOW};
    if (syscall(SYS_mount_setattr, AT_FDCWD, setup->mountpoint, 0, &flags, sizeof flags) == 0)
        return;
#endif
    setup->log(setup->arg, "warning: nosymfollow has no effect; it takes root and Linux 5.14");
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
    map_release(&session->opens);
}

static bool mount_and_serve(struct session *session)
{
    const struct server_setup *setup = session->setup;
    bool served = fuse_set_signal_handlers(session->fuse) == 0 && mount_and_explain(session);
    if (served) {
        if (session->choices.nosymfollow)
            forbid_symlinks(setup);
        background_init(&session->background);
        setup->mounted(setup->arg);
        protocol_begin(session->fuse, &session->features);
        served = serve(session->fuse, &session->choices) >= 0; /* above 0 is a signal */
        fuse_session_unmount(session->fuse);
        wind_down(session);
    }
    fuse_remove_signal_handlers(session->fuse);
    return served;
}

bool server_run(const struct server_setup *setup)
{
    struct session session = {.setup = setup, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct fuse_lowlevel_ops handlers = operations;
    if (setup->writable) {
        session.passthrough = passthrough_new(setup);
        if (!session.passthrough)
            return false;
        passthrough_install(&handlers);
    }
    caching_want_features(&session);
    struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
    if (mount_options_sort(setup, &arguments, &session.choices))
        session.fuse = fuse_session_new(&arguments, &handlers, sizeof handlers, &session);
    fuse_opt_free_args(&arguments);
    const bool served = session.fuse && mount_and_serve(&session);
    if (session.fuse)
        fuse_session_destroy(session.fuse);
    passthrough_free(session.passthrough);
    return served;
}
