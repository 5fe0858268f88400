/* Attributes, extended attributes, symlinks' targets and free space. */
#include "base/str.h"
#include "fuse/caching.h"
#include "fuse/passthrough/removal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static void reply_attributes(struct call *call)
{
    struct stat st;
    double timeout = 0;
    if (!call->error && call_take(call, inode_stat(call->inodes, call->inode, &st)))
        timeout = caching_attr_timeout(session_of(call->request), call->inode->id);
    if (call_end(call))
        fuse_reply_attr(call->request, &st, timeout);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    struct call call;
    if (is_real(request, id)) {
        call_begin(&call, request, id, info ? TO_READ_OPEN : TO_READ);
        reply_attributes(&call);
    } else if (is_stand_in(id)) {
        const struct stat st = stand_in_stat(request, id);
        fuse_reply_attr(request, &st, 0);
    } else {
        operations.getattr(request, id, info);
    }
}

/*
 * Before a write, the kernel asks to drop the setuid and setgid bits, in the writer's name. Only
 * the owner may do that. For any other writer, the write itself drops them.
 */
static int change_mode(const struct call *call, mode_t mode)
{
    if (chmod(fd_path(call->inode->fd).text, mode) == 0)
        return 0;
    const int reason = errno;
    struct stat st;
    const mode_t special = S_ISUID | S_ISGID;
    const bool only_drops = inode_stat(call->inodes, call->inode, &st) == 0 &&
                            st.st_mode & special & ~mode && (st.st_mode | mode) == st.st_mode &&
                            (st.st_mode | special) == (mode | special);
    return reason == EPERM && only_drops ? 0 : -reason;
}

static struct timespec time_to_set(struct timespec given, bool wanted, bool now)
{
    return now      ? (struct timespec){0, UTIME_NOW}
           : wanted ? given
                    : (struct timespec){0, UTIME_OMIT};
}

static void change(struct call *call, const struct stat *st, int which,
                   const struct fuse_file_info *info)
{
    const struct fd_path path = fd_path(call->inode->fd);
    if (which & FUSE_SET_ATTR_MODE)
        call_take(call, change_mode(call, st->st_mode));
    if (!call->error && which & (FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID))
        call_check(call, chown(path.text, which & FUSE_SET_ATTR_UID ? st->st_uid : (uid_t)-1,
                               which & FUSE_SET_ATTR_GID ? st->st_gid : (gid_t)-1));
    if (!call->error && which & FUSE_SET_ATTR_SIZE)
        call_check(call, info ? ftruncate(handle_of(info)->real->fd, st->st_size)
                              : truncate(path.text, st->st_size));
    const struct timespec times[] = {
        time_to_set(st->st_atim, which & FUSE_SET_ATTR_ATIME, which & FUSE_SET_ATTR_ATIME_NOW),
        time_to_set(st->st_mtim, which & FUSE_SET_ATTR_MTIME, which & FUSE_SET_ATTR_MTIME_NOW)};
    /* A new size has set the time already, which takes less right than setting it by hand. */
    if (!call->error && which & (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME) &&
        !(which & FUSE_SET_ATTR_SIZE && which & FUSE_SET_ATTR_MTIME_NOW))
        call_check(call, utimensat(AT_FDCWD, path.text, times, 0));
}

static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *st, int which,
                       struct fuse_file_info *info)
{
    struct call call;
    if (call_begin(&call, request, id, TO_CHANGE))
        change(&call, st, which, info);
    reply_attributes(&call);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    struct call call;
    char target[PATH_MAX] = "";
    if (call_begin(&call, request, id, TO_READ))
        call_check(&call, readlinkat(call.inode->fd, "", target, sizeof target - 1));
    if (call_end(&call))
        fuse_reply_readlink(request, target);
}

static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
    struct call call;
    struct statvfs space;
    if (call_begin(&call, request, is_real(request, id) ? id : FUSE_ROOT_ID, TO_READ))
        call_check(&call, fstatvfs(call.inode->fd, &space));
    if (call_end(&call))
        fuse_reply_statfs(request, &space);
}

/* One value, or without a `name` all names. A `size` of 0 asks how long that is. */
static void read_xattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size)
{
    char *bytes = malloc(size + 1);
    ssize_t got = 0;
    struct call call;
    if (call_begin(&call, request, id, TO_READ) && call_take(&call, bytes ? 0 : -ENOMEM)) {
        const struct fd_path path = fd_path(call.inode->fd);
        got = name ? getxattr(path.text, name, bytes, size) : listxattr(path.text, bytes, size);
        call_check(&call, got);
    }
    /* The kernel reads the ACL to check a permission, and would fail the check with this error. */
    if (call.error == ENOTSUP && name && str_starts(str_of(name), "system.posix_acl_"))
        call.error = ENODATA;
    const bool done = call_end(&call);
    if (done && size)
        fuse_reply_buf(request, bytes, (size_t)got);
    else if (done)
        fuse_reply_xattr(request, (size_t)got);
    free(bytes);
}

static void on_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size)
{
    if (is_real(request, id))
        read_xattr(request, id, name, size);
    else
        fuse_reply_err(request, ENODATA);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t id, size_t size)
{
    if (is_real(request, id))
        read_xattr(request, id, NULL, size);
    else if (size)
        fuse_reply_buf(request, NULL, 0);
    else
        fuse_reply_xattr(request, 0);
}

static void on_setxattr(fuse_req_t request, fuse_ino_t id, const char *name, const char *value,
                        size_t size, int flags)
{
    struct call call;
    if (call_begin(&call, request, id, TO_CHANGE))
        call_check(&call, setxattr(fd_path(call.inode->fd).text, name, value, size, flags));
    call_reply(&call);
}

static void on_removexattr(fuse_req_t request, fuse_ino_t id, const char *name)
{
    struct call call;
    if (call_begin(&call, request, id, TO_CHANGE))
        call_check(&call, removexattr(fd_path(call.inode->fd).text, name));
    call_reply(&call);
}

void install_attributes(struct fuse_lowlevel_ops *handlers)
{
    handlers->getattr = on_getattr;
    handlers->setattr = on_setattr;
    handlers->readlink = on_readlink;
    handlers->statfs = on_statfs;
    handlers->getxattr = on_getxattr;
    handlers->listxattr = on_listxattr;
    handlers->setxattr = on_setxattr;
    handlers->removexattr = on_removexattr;
}
