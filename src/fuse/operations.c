/* The handlers of a read-only mount. The library finds any node by its id: there is no table. */
#include "base/io.h"
#include "base/root.h"
#include "fuse/caching.h"
#include "fuse/dirents.h"
#include "fuse/passthrough/passthrough.h"
#include "fuse/read.h"
#include "fuse/task.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool is_computed(const struct task *task)
{
    return rankfs_node_nature(task->node) != RANKFS_MIRRORED;
}

/* Sets the task's node, or replies with an error. */
static bool find_node(fuse_req_t request, fuse_ino_t id, struct task *task)
{
    struct rankfs_error err;
    const struct session *session = session_of(request);
    task->node = rankfs_lookup_id(session->setup->fs, id, &err);
    if (task->node && session->passthrough && !is_computed(task)) {
        rankfs_node_release(task->node);
        task->node = NULL;
        err = (struct rankfs_error){ESTALE, "a real folder has taken the name of merged/"};
    }
    if (!task->node)
        reply_error(request, &err);
    return task->node != NULL;
}

static bool is_versioned(const struct task *task)
{
    return rankfs_node_nature(task->node) == RANKFS_MERGED && S_ISREG(task->st.st_mode);
}

static struct fuse_entry_param entry_of(fuse_req_t request, const struct task *task)
{
    struct fuse_entry_param entry = {.ino = task->st.st_ino, .attr = task->st};
    /* The library decides how long a name keeps its version, so it is always asked. */
    entry.entry_timeout = is_versioned(task) ? 0 : BRIEFLY;
    if (task->exact)
        entry.attr_timeout =
            is_versioned(task) ? LONG : caching_attr_timeout(session_of(request), entry.ino);
    caching_advise(&entry.attr);
    if (session_of(request)->passthrough && S_ISDIR(task->st.st_mode))
        passthrough_show_folder(session_of(request)->passthrough, &entry);
    return entry;
}

static void on_init(void *arg, struct fuse_conn_info *connection)
{
    struct session *session = arg;
    protocol_init(connection, &session->features);
    connection->max_read = session->choices.max_read; /* libfuse wants to hear it twice */
    connection->want |= connection->capable & FUSE_CAP_EXPORT_SUPPORT;
    /* Each thread that splices keeps a pipe. The pipes may take half of the descriptors. */
    if (session->setup->writable || descriptor_limit() / 4 >= session->choices.threads)
        connection->want |= connection->capable & FUSE_CAP_SPLICE_WRITE;
    connection->want &= ~(unsigned)(FUSE_CAP_READDIRPLUS | FUSE_CAP_READDIRPLUS_AUTO);
}

static int stat_exactly(struct rankfs *fs, struct task *task, bool may_wait,
                        struct rankfs_error *err)
{
    (void)fs;
    task->exact = true;
    if (may_wait)
        return rankfs_node_stat(task->node, &task->st, err);
    const int result = rankfs_node_try_peek(task->node, &task->st, err);
    return result == 0 ? -EAGAIN : result;
}

static struct rankfs_node *find_child(struct rankfs *fs, const struct task *task, bool may_wait,
                                      struct rankfs_error *err)
{
    char path[PATH_MAX];
    if (strcmp(task->name, "..") == 0) {
        *err = (struct rankfs_error){EAGAIN};
        return may_wait ? rankfs_node_parent(task->node, err) : NULL;
    }
    if (!path_join(path, rankfs_node_path(task->node), task->name)) {
        *err = (struct rankfs_error){ENAMETOOLONG, "the path is too long"};
        return NULL;
    }
    return (may_wait ? rankfs_lookup_for : rankfs_try_lookup)(fs, path, (uint64_t)task->caller,
                                                              err);
}

/*
 * One slow lookup stalls all others in its folder, so a lookup by name does not wait for a size.
 * It gives 0, valid for no time. The permission check that default_permissions puts before any use
 * of the file then asks again.
 */
static int look_up(struct rankfs *fs, struct task *task, bool may_wait, struct rankfs_error *err)
{
    if (strcmp(task->name, ".") == 0) /* an NFS server turns a handle into an inode */
        return stat_exactly(fs, task, may_wait, err);
    struct rankfs_node *child = find_child(fs, task, may_wait, err);
    if (!child)
        return -err->code;
    const int result = (may_wait ? rankfs_node_peek : rankfs_node_try_peek)(child, &task->st, err);
    rankfs_node_release(result < 0 ? child : task->node);
    if (result >= 0)
        task->node = child;
    task->exact = result > 0;
    return result;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct task task = {.caller = fuse_req_ctx(request)->pid};
    if (!memccpy(task.name, name, '\0', sizeof task.name)) {
        fuse_reply_err(request, ENAMETOOLONG);
        return;
    }
    if (!find_node(request, parent, &task) || !task_run(request, &task, look_up))
        return;
    const struct fuse_entry_param entry = entry_of(request, &task);
    fuse_reply_entry(request, &entry);
    task_release(&task);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)info;
    struct task task = {0};
    if (!find_node(request, id, &task) || !task_run(request, &task, stat_exactly))
        return;
    const struct fuse_entry_param entry = entry_of(request, &task);
    fuse_reply_attr(request, &entry.attr, entry.attr_timeout);
    task_release(&task);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    struct task task = {0};
    struct rankfs_error err;
    char target[PATH_MAX];
    if (!find_node(request, id, &task))
        return;
    if (rankfs_node_readlink(task.node, target, sizeof target, &err) < 0)
        reply_error(request, &err);
    else
        fuse_reply_readlink(request, target);
    task_release(&task);
}

/* Takes over `*file`, or replies with an error. */
static bool set_handle(fuse_req_t request, struct fuse_file_info *info, struct rankfs_file **file)
{
    struct handle *handle = handle_new(session_of(request), *file);
    if (!handle) {
        fuse_reply_err(request, ENOMEM);
        return false;
    }
    *file = NULL;
    info->fh = (uintptr_t)handle;
    return true;
}

static void reply_with_mirrored(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    struct session *session = session_of(request);
    struct rankfs_error err;
    const int fd = rankfs_file_descriptor(handle_of(info)->file, &err);
    if (fd < 0) {
        handle_put(session, handle_of(info));
        reply_error(request, &err);
        return;
    }
    handle_of(info)->mirrored = true;
    caching_choose_real(session, id, fd, info);
    close(fd);
    reply_opened(request, info);
}

static int open_file(struct rankfs *fs, struct task *task, bool may_wait, struct rankfs_error *err)
{
    (void)fs;
    if (!may_wait && is_computed(task))
        return -EAGAIN;
    task->file = rankfs_file_open(task->node, err);
    return task->file ? 0 : -err->code;
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if ((info->flags & O_ACCMODE) != O_RDONLY) {
        fuse_reply_err(request, EROFS);
        return;
    }
    struct task task = {0};
    if (!find_node(request, id, &task) || !task_run(request, &task, open_file))
        return;
    const bool opened = set_handle(request, info, &task.file);
    if (opened && is_computed(&task)) {
        caching_choose_merged(session_of(request), task.node, info);
        reply_opened(request, info);
    } else if (opened) {
        reply_with_mirrored(request, id, info);
    }
    task_release(&task);
}

/* A following file grows when its size is asked for. False after a reply with an error. */
static bool advance(fuse_req_t request, fuse_ino_t id)
{
    struct task task = {0};
    if (!find_node(request, id, &task) || !task_run(request, &task, stat_exactly))
        return false;
    task_release(&task);
    return true;
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    struct session *session = session_of(request);
    struct handle *handle = handle_hold(session, handle_of(info));
    if (!handle->advances || advance(request, id))
        reply_read(request, handle, size, offset);
    handle_put(session, handle);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    handle_put(session_of(request), handle_of(info));
    fuse_reply_err(request, 0);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    struct rankfs_file *none = NULL;
    if (set_handle(request, info, &none))
        reply_opened(request, info);
}

static int list_folder(struct rankfs *fs, struct task *task, bool may_wait,
                       struct rankfs_error *err)
{
    if (!may_wait)
        return -EAGAIN;
    task->dirents = dirents_read(fs, task->node, err);
    return task->dirents ? 0 : -err->code;
}

/* As a dirents_source. */
static struct dirents *list_node(fuse_req_t request, fuse_ino_t id, const struct handle *handle)
{
    (void)handle;
    struct task task = {0};
    if (!find_node(request, id, &task) || !task_run(request, &task, list_folder))
        return NULL;
    struct dirents *dirents = dirents_hold(task.dirents);
    task_release(&task);
    return dirents;
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
    reply_listing(request, id, size, offset, handle_of(info), list_node);
}

static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
    (void)id;
    fuse_reply_statfs(request, &(struct statvfs){.f_bsize = 4096, .f_namemax = NAME_MAX});
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_release,
    .statfs = on_statfs,
};
