/* Making, removing and renaming. */
#include "base/str.h"
#include "fuse/passthrough/removal.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                     dev_t device)
{
    struct call call;
    if (call_begin(&call, request, parent, TO_CREATE) &&
        call_check(&call, mknodat(call.inode->fd, name, mode, device)))
        call_find(&call, call.inode, name);
    call_reply_entry(&call);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    struct call call;
    if (call_begin(&call, request, parent, TO_CREATE) &&
        call_check(&call, mkdirat(call.inode->fd, name, mode)))
        call_find(&call, call.inode, name);
    call_reply_entry(&call);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
    struct call call;
    if (call_begin(&call, request, parent, TO_CHANGE) &&
        call_check(&call, symlinkat(target, call.inode->fd, name)))
        call_find(&call, call.inode, name);
    call_reply_entry(&call);
}

static void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    if (!is_real(request, id) && is_real(request, parent)) {
        fuse_reply_err(request, EXDEV); /* upon which programs copy */
        return;
    }
    struct call call;
    if (call_begin(&call, request, parent, TO_CHANGE) && call_pin_other(&call, id) &&
        call_check(&call, linkat(AT_FDCWD, fd_path(call.other->fd).text, call.inode->fd, name,
                                 AT_SYMLINK_FOLLOW)))
        call_find(&call, call.inode, name);
    call_reply_entry(&call);
}

/* The kernel has just looked the name up, so it exists. */
static void remove_merged(fuse_req_t request, fuse_ino_t parent, const char *name, int flags)
{
    struct rankfs_error err;
    struct rankfs_node *folder =
        flags & AT_REMOVEDIR ? rankfs_lookup_id(session_of(request)->setup->fs, parent, &err)
                             : NULL;
    char path[PATH_MAX];
    if (folder && path_join(path, rankfs_node_path(folder), name))
        removal_pretend(passthrough_of(request), path);
    rankfs_node_release(folder);
    fuse_reply_err(request, 0);
}

static void remove_name(fuse_req_t request, fuse_ino_t parent, const char *name, int flags)
{
    if (!is_real(request, parent)) {
        remove_merged(request, parent, name, flags);
        return;
    }
    struct call call;
    char path[PATH_MAX];
    if (call_begin(&call, request, parent, TO_CHANGE) &&
        call_check(&call, unlinkat(call.inode->fd, name, flags))) {
        removal_note(call.inode, fuse_req_ctx(request)->pid);
    } else if (call.error == ENOENT && call.inode && flags & AT_REMOVEDIR && may_be_merged(name) &&
               inode_path(call.inodes, call.inode, name, path)) {
        removal_pretend(call.passthrough, path);
        call.inode->listed_merged = false;
        call.error = 0;
    }
    call_reply(&call);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    remove_name(request, parent, name, 0);
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    remove_name(request, parent, name, AT_REMOVEDIR);
}

/* The daemon keeps out of its mount point by its path, which therefore must not change. */
static bool holds_mountpoint(struct inodes *inodes, const struct inode *inode)
{
    char path[PATH_MAX];
    struct str rest = str_of(inodes->root.mountpoint);
    return inode && inode->type == S_IFDIR && inode_path(inodes, inode, "", path) &&
           path_join(path, inodes->root.path, path) && str_take(&rest, path) &&
           str_take(&rest, "/");
}

/* Both files are pinned meanwhile, so that other requests reach them under either name. */
static void rename_pinned(struct call *call, const char *name, const char *new_name, unsigned flags)
{
    struct sighting source, target, swapped = {0};
    if (!call_take(call, inode_look_up(call->inodes, call->inode, name, &source))) {
        call->error = call->error == ENOENT && may_be_merged(name) ? EROFS : call->error;
        return;
    }
    inode_look_up(call->inodes, call->other, new_name, &target);
    if (holds_mountpoint(call->inodes, source.inode) ||
        holds_mountpoint(call->inodes, target.inode))
        call->error = EBUSY;
    else if (call_check(call, renameat2(call->inode->fd, name, call->other->fd, new_name, flags)))
        inode_look_up(call->inodes, call->other, new_name, &call->found);
    if (!call->error && flags & RENAME_EXCHANGE)
        inode_look_up(call->inodes, call->inode, name, &swapped);
    else if (!call->error && target.inode && target.st.st_nlink == 1)
        inode_keep_replaced(call->inodes, target.inode);
    inode_unpin(call->inodes, swapped.inode);
    inode_unpin(call->inodes, target.inode);
    inode_unpin(call->inodes, source.inode);
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                      fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    struct call call;
    if (call_begin(&call, request, parent, TO_CHANGE) && call_pin_other(&call, new_parent))
        rename_pinned(&call, name, new_name, flags);
    call_reply(&call);
}

void install_names(struct fuse_lowlevel_ops *handlers)
{
    handlers->mknod = on_mknod;
    handlers->mkdir = on_mkdir;
    handlers->symlink = on_symlink;
    handlers->link = on_link;
    handlers->unlink = on_unlink;
    handlers->rmdir = on_rmdir;
    handlers->rename = on_rename;
}
