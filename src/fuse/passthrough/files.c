#include "fuse/passthrough/files.h"

#include "fuse/caching.h"
#include "fuse/passthrough/locks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Not O_DIRECT: the request's buffer is not aligned for it. */
#define PASSED_FLAGS (O_ACCMODE | O_APPEND | O_TRUNC | O_SYNC | O_DSYNC | O_NOATIME)

void real_file_close(struct passthrough *passthrough, struct real_file *file)
{
    if (!file)
        return;
    locks_release(passthrough, file, NULL);
    if (file->dir)
        closedir(file->dir);
    else
        close(file->fd);
    inode_unpin(&passthrough->inodes, file->inode);
    free(file->merged);
    free(file);
}

struct handle *real_file_open(struct call *call, struct inode *inode, int fd,
                              struct fuse_file_info *info)
{
    struct real_file *file = malloc(sizeof *file);
    struct handle *handle = file ? handle_new(session_of(call->request), NULL) : NULL;
    if (!handle) {
        free(file);
        close(fd);
        call_take(call, -ENOMEM);
        return NULL;
    }
    inode_pin(call->inodes, inode);
    *file = (struct real_file){inode, fd, .opener = *fuse_req_ctx(call->request),
                               .appends = info->flags & O_APPEND};
    handle->real = file;
    info->fh = (uintptr_t)handle;
    return handle;
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    const bool writes = (info->flags & O_ACCMODE) != O_RDONLY || info->flags & O_TRUNC;
    if (!writes && !is_real(request, id)) {
        operations.open(request, id, info);
        return;
    }
    struct session *session = session_of(request);
    struct call call;
    if (call_begin(&call, request, id, writes ? TO_CHANGE : TO_READ)) {
        const int fd = open(fd_path(call.inode->fd).text, (info->flags & PASSED_FLAGS) | O_CLOEXEC);
        if (call_check(&call, fd))
            real_file_open(&call, call.inode, fd, info);
    }
    if (!call_end(&call))
        return;
    caching_choose_real(session, id, handle_of(info)->real->fd, info);
    reply_opened(request, info);
}

/* Without a name, the file is one of O_TMPFILE. */
static int create_file(const struct inode *folder, const char *name, int flags, mode_t mode)
{
    const int common = (flags & PASSED_FLAGS) | O_CLOEXEC;
    if (!name)
        return openat(folder->fd, ".", common | O_TMPFILE | (flags & O_EXCL), mode);
    const int fd = openat(folder->fd, name, common | O_CREAT | O_EXCL, mode);
    /* Someone outside was quicker, perhaps with a symlink or a FIFO. The kernel must look again. */
    if (fd < 0 && errno == EEXIST && !(flags & O_EXCL))
        errno = ESTALE;
    return fd;
}

static void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *info)
{
    struct session *session = session_of(request);
    struct call call;
    if (call_begin(&call, request, parent, TO_CREATE)) {
        const int fd = create_file(call.inode, name, info->flags, mode);
        if (call_check(&call, fd) &&
            call_take(&call,
                      inode_adopt(call.inodes, call.inode, name ? name : "", fd, &call.found)))
            real_file_open(&call, call.found.inode, fd, info);
        else if (fd >= 0)
            close(fd);
    }
    struct fuse_entry_param entry;
    if (!call_end_with_entry(&call, &entry))
        return;
    caching_choose_real(session, entry.ino, handle_of(info)->real->fd, info);
    entry.attr_timeout = caching_attr_timeout(session, entry.ino);
    if (fuse_reply_create(request, &entry, info) < 0) {
        handle_put(session, handle_of(info));
        inode_forget(call.inodes, entry.ino, 1);
    }
}

#if FUSE_VERSION >= FUSE_MAKE_VERSION(3, 17)
static void on_tmpfile(fuse_req_t request, fuse_ino_t parent, mode_t mode,
                       struct fuse_file_info *info)
{
    on_create(request, parent, NULL, mode, info);
}
#endif

/* The release may come as soon as the reply is out, so these hold the handle until they return. */
static struct handle *hold(fuse_req_t request, const struct fuse_file_info *info)
{
    return handle_hold(session_of(request), handle_of(info));
}

/* fcntl can change O_APPEND, and a mapped page goes to its place even in a file that has it. */
static ssize_t write_to(struct real_file *file, const char *bytes, size_t size, off_t offset,
                        bool appends)
{
    if (appends != file->appends &&
        fcntl(file->fd, F_SETFL, fcntl(file->fd, F_GETFL) ^ O_APPEND) < 0)
        return -1;
    file->appends = appends;
    if (appends)
        return write(file->fd, bytes, size);
    size_t done = 0; /* after a short write, the next one says why */
    for (ssize_t put; done < size; done += (size_t)put)
        if ((put = pwrite(file->fd, bytes + done, size - done, offset + (off_t)done)) <= 0)
            return done ? (ssize_t)done : put;
    return (ssize_t)done;
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size,
                     off_t offset, struct fuse_file_info *info)
{
    (void)id;
    struct session *session = session_of(request);
    const struct identity *own = &session->passthrough->own;
    struct handle *handle = hold(request, info);
    struct assumed assumed;
    ssize_t put =
        identity_assume(own, info->writepage ? &handle->real->opener : fuse_req_ctx(request),
                        TO_WRITE_OPEN, &assumed);
    if (put == 0) {
        pthread_mutex_lock(&handle->lock);
        put =
            write_to(handle->real, bytes, size, offset, info->flags & O_APPEND && !info->writepage);
        put = put < 0 ? -errno : put;
        pthread_mutex_unlock(&handle->lock);
    }
    identity_restore(own, &assumed);
    handle_put(session, handle);
    if (put < 0)
        fuse_reply_err(request, (int)-put);
    else
        fuse_reply_write(request, (size_t)put);
}

/* At each close. NFS and Lustre may report a failed write only then. */
static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    struct session *session = session_of(request);
    struct handle *handle = hold(request, info);
    int error = 0;
    if (handle->real) {
        const int copy = fcntl(handle->real->fd, F_DUPFD_CLOEXEC, 0);
        if ((copy >= 0 ? close(copy) : fdatasync(handle->real->fd)) < 0)
            error = errno;
        locks_release(session->passthrough, handle->real, &info->lock_owner);
    }
    handle_put(session, handle);
    fuse_reply_err(request, error);
}

static void on_fsync(fuse_req_t request, fuse_ino_t id, int only_data, struct fuse_file_info *info)
{
    (void)id;
    struct session *session = session_of(request);
    struct handle *handle = hold(request, info);
    const int error =
        handle->real && (only_data ? fdatasync : fsync)(handle->real->fd) < 0 ? errno : 0;
    handle_put(session, handle);
    fuse_reply_err(request, error);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t id, int mode, off_t offset, off_t size,
                         struct fuse_file_info *info)
{
    struct call call;
    if (call_begin(&call, request, id, TO_WRITE_OPEN))
        call_check(&call, fallocate(handle_of(info)->real->fd, mode, offset, size));
    call_reply(&call);
}

/* Only for SEEK_DATA and SEEK_HOLE. A merged file has no holes. */
static void on_lseek(fuse_req_t request, fuse_ino_t id, off_t offset, int whence,
                     struct fuse_file_info *info)
{
    struct session *session = session_of(request);
    struct handle *handle = hold(request, info);
    struct rankfs_error err = {ENXIO};
    struct stat st;
    off_t found = -1;
    if (handle->real) {
        found = lseek(handle->real->fd, offset, whence);
        err.code = errno;
    } else {
        struct rankfs_node *node = rankfs_lookup_id(session->setup->fs, id, &err);
        if (node && rankfs_node_stat(node, &st, &err) == 0) {
            err.code = ENXIO;
            found = offset >= st.st_size ? -1 : whence == SEEK_DATA ? offset : st.st_size;
        }
        rankfs_node_release(node);
    }
    handle_put(session, handle);
    if (found < 0)
        fuse_reply_err(request, err.code);
    else
        fuse_reply_lseek(request, found);
}

void install_files(struct fuse_lowlevel_ops *handlers)
{
    handlers->open = on_open;
    handlers->create = on_create;
#if FUSE_VERSION >= FUSE_MAKE_VERSION(3, 17)
    handlers->tmpfile = on_tmpfile;
#endif
    handlers->write = on_write;
    handlers->flush = on_flush;
    handlers->fsync = on_fsync;
    handlers->fsyncdir = on_fsync;
    handlers->fallocate = on_fallocate;
    handlers->lseek = on_lseek;
}
