/* From names to ids, and from an NFS server's bare ids back to files. */
#include "base/clock.h"
#include "fuse/passthrough/removal.h"
#include "fuse/task.h"

#include <stdio.h>
#include <string.h>

/*
 * The kernel keeps a folder locked against new files while a name in it is looked up. The longer
 * wait is for a folder that may well have no merged/, where a wrong guess would fail a mkdir.
 */
#define PATIENCE (40 * MILLISECOND)
#define PATIENCE_IN_DOUBT (240 * MILLISECOND)

static void reply_with_path(fuse_req_t request, const char *path)
{
    struct call call;
    if (call_begin(&call, request, FUSE_ROOT_ID, TO_READ))
        call_take(&call, inode_walk(call.inodes, path, &call.found));
    call_reply_entry(&call);
}

static void reply_with_folder_of(fuse_req_t request, char path[static PATH_MAX])
{
    path[path_base(path) - path] = '\0';
    reply_with_path(request, path);
}

/* False if the id is not that of a file of RESULTS. */
static bool reply_with_forgotten(fuse_req_t request, fuse_ino_t id)
{
    char path[PATH_MAX];
    if (!rankfs_id_recall(session_of(request)->setup->fs, id, path, sizeof path))
        return false;
    struct call call;
    if (call_begin(&call, request, FUSE_ROOT_ID, TO_READ) &&
        (inode_walk(call.inodes, path, &call.found) < 0 || call.found.inode->id != id)) {
        call_end(&call);
        return false;
    }
    call_reply_entry(&call);
    return true;
}

/* False unless `id` is a merged/, whose parent the library knows by another id than we do. */
static bool reply_with_real_parent(fuse_req_t request, fuse_ino_t id)
{
    struct rankfs_error err;
    struct rankfs_node *node = rankfs_lookup_id(session_of(request)->setup->fs, id, &err);
    struct rankfs_node *parent = node ? rankfs_node_parent(node, &err) : NULL;
    const bool real = parent && rankfs_node_nature(parent) == RANKFS_MIRRORED;
    if (real)
        reply_with_path(request, rankfs_node_path(parent));
    rankfs_node_release(parent);
    rankfs_node_release(node);
    return real;
}

static void look_up_unknown(fuse_req_t request, fuse_ino_t id, const char *name)
{
    if (is_stand_in(id))
        fuse_reply_err(request, ENOENT);
    else if (!(strcmp(name, ".") == 0 && reply_with_forgotten(request, id)) &&
             !(strcmp(name, "..") == 0 && reply_with_real_parent(request, id)))
        operations.lookup(request, id, name);
}

/* With `task->exact` it is asked by someone who removes files, and must not be a moment old. */
static int find_merged(struct rankfs *fs, struct task *task, bool may_wait,
                       struct rankfs_error *err)
{
    char path[PATH_MAX], listed[NAME_MAX + 1];
    if (task->exact && !may_wait)
        return -EAGAIN;
    if (task->exact)
        rankfs_merged_name(fs, task->folder, listed, sizeof listed, err);
    path_join(path, task->folder, task->name);
    struct rankfs_node *node = (may_wait ? rankfs_lookup_for : rankfs_try_lookup)(fs, path, 0, err);
    int result = !node ? -err->code
                       : (may_wait ? rankfs_node_peek : rankfs_node_try_peek)(node, &task->st, err);
    if (result >= 0 && rankfs_node_nature(node) == RANKFS_MIRRORED)
        result = -ENOENT; /* a real one has come since we looked */
    rankfs_node_release(node);
    return result;
}

/*
 * If the search for runs takes long, the answer is that there is such a folder, valid for no time.
 * The kernel then asks for its attributes, with nothing locked, and that request waits.
 */
static void look_up_merged(fuse_req_t request, struct inode *folder, const char *name)
{
    struct passthrough *passthrough = passthrough_of(request);
    const bool removing = removal_is_under_way(folder, fuse_req_ctx(request)->pid);
    const bool likely = folder->id == FUSE_ROOT_ID || (folder->listed_merged && !removing);
    struct task task = {.exact = removing, .patience = likely ? PATIENCE : PATIENCE_IN_DOUBT};
    char path[PATH_MAX];
    if (!inode_path(&passthrough->inodes, folder, "", task.folder) ||
        !path_join(path, task.folder, name)) {
        fuse_reply_err(request, ENOENT);
        return;
    }
    snprintf(task.name, sizeof task.name, "%s", name);
    struct rankfs_error err;
    const int result = task_attempt(request, &task, find_merged, &err);
    /* The name is not cached, since its folder may be renamed, and its id stands for a path. */
    struct fuse_entry_param entry = {.ino = rankfs_folder_id(path)};
    if (result >= 0) {
        entry.attr = task.st;
        entry.attr_timeout = BRIEFLY;
    } else if (removing && (result == -ENOENT || result == -ETIMEDOUT)) {
        entry.ino = stand_in_new(passthrough);
        entry.attr = stand_in_stat(request, entry.ino);
    } else if (result == -ETIMEDOUT) {
        rankfs_id_remember(session_of(request)->setup->fs, entry.ino, path);
        entry.attr = (struct stat){.st_ino = entry.ino, .st_mode = S_IFDIR, .st_nlink = 1};
    } else {
        fuse_reply_err(request, result == -EINTR ? EINTR : ENOENT);
        return;
    }
    passthrough_show_folder(passthrough, &entry);
    fuse_reply_entry(request, &entry);
}

static void look_up_self(struct call *call)
{
    if (call_take(call, inode_stat(call->inodes, call->inode, &call->found.st))) {
        call->found.inode = call->inode;
        call->inode = NULL;
    }
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct inodes *inodes = &passthrough_of(request)->inodes;
    struct inode *folder = inode_find(inodes, parent);
    char path[PATH_MAX];
    if (!folder) {
        look_up_unknown(request, parent, name);
        return;
    }
    if (strcmp(name, "..") == 0 && inode_path(inodes, folder, "", path)) {
        reply_with_folder_of(request, path);
        return;
    }
    struct call call;
    if (call_begin(&call, request, parent, TO_READ) && strcmp(name, ".") == 0) {
        look_up_self(&call);
    } else if (!call.error && !call_find(&call, folder, name) && call.error == ENOENT &&
               may_be_merged(name)) {
        call.error = 0;
        call_end(&call);
        look_up_merged(request, folder, name);
        return;
    }
    call_reply_entry(&call);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    inode_forget(&passthrough_of(request)->inodes, id, lookups);
    fuse_reply_none(request);
}

void install_lookup(struct fuse_lowlevel_ops *handlers)
{
    handlers->lookup = on_lookup;
    handlers->forget = on_forget;
}
