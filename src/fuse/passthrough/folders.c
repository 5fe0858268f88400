/*
 * Listings. The kernel keeps a folder locked against new files while it is read, but not while it
 * is opened. So the search for runs, which says whether it has a merged/, is part of opening it.
 */
#include "fuse/dirents.h"
#include "fuse/passthrough/files.h"
#include "fuse/passthrough/removal.h"
#include "fuse/task.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int name_merged(struct rankfs *fs, struct task *task, bool may_wait,
                       struct rankfs_error *err)
{
    return may_wait ? rankfs_merged_name(fs, task->folder, task->name, sizeof task->name, err)
                    : -EAGAIN;
}

/* A folder that the library cannot search is still listed. False if the caller has given up. */
static bool search_for_runs(fuse_req_t request, struct real_file *folder)
{
    struct inodes *inodes = &passthrough_of(request)->inodes;
    struct task task = {0};
    struct rankfs_error err;
    const int result = inode_path(inodes, folder->inode, "", task.folder)
                           ? task_attempt(request, &task, name_merged, &err)
                           : -ENAMETOOLONG;
    if (result == 0 && task.name[0]) {
        folder->merged = strdup(task.name);
        folder->inode->listed_merged = true;
    }
    return result != -EINTR;
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if (!is_real(request, id)) {
        operations.opendir(request, id, info);
        return;
    }
    struct session *session = session_of(request);
    struct handle *handle = NULL;
    struct call call;
    if (call_begin(&call, request, id, TO_READ)) {
        const int fd = open(fd_path(call.inode->fd).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (call_check(&call, fd) && (handle = real_file_open(&call, call.inode, fd, info)))
            call_check(&call, (handle->real->dir = fdopendir(fd)) ? 0 : -1);
    }
    bool opened = call_end(&call) && handle;
    if (opened && !search_for_runs(request, handle->real)) {
        fuse_reply_err(request, EINTR);
        opened = false;
    }
    if (opened)
        reply_opened(request, info);
    else if (handle)
        handle_put(session, handle);
}

static bool is_own_mount(struct inodes *inodes, const char *folder, const struct dirent *entry)
{
    char path[PATH_MAX];
    return path_join(path, folder, entry->d_name) && root_is_own_mount(&inodes->root, path);
}

static int add_names(struct inodes *inodes, const struct real_file *folder, struct dirents *dirents)
{
    struct stat st;
    char path[PATH_MAX], merged[PATH_MAX];
    if (fstat(folder->fd, &st) < 0)
        return -errno;
    const bool has_path = inode_path(inodes, folder->inode, "", path);
    bool shows_merged = folder->merged && has_path && path_join(merged, path, folder->merged);
    rewinddir(folder->dir);
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder->dir));) {
        shows_merged = shows_merged && strcmp(entry->d_name, folder->merged) != 0;
        if (!(has_path && is_own_mount(inodes, path, entry)) &&
            dirents_add(dirents, entry->d_name, inode_number(inodes, st.st_dev, entry->d_ino),
                        (mode_t)DTTOIF(entry->d_type)) < 0)
            return -ENOMEM;
    }
    if (errno)
        return -errno;
    return shows_merged ? dirents_add_first(dirents, folder->merged, rankfs_folder_id(merged)) : 0;
}

/* As a dirents_source. */
static struct dirents *list_real(fuse_req_t request, fuse_ino_t id, const struct handle *handle)
{
    struct dirents *dirents = dirents_new();
    struct call call;
    if (call_begin(&call, request, id, TO_READ) && call_take(&call, dirents ? 0 : -ENOMEM) &&
        call_take(&call, add_names(call.inodes, handle->real, dirents)))
        call_take(&call, dirents_sort(dirents) ? 0 : -ENOMEM);
    if (call_end(&call))
        return dirents;
    dirents_put(dirents);
    return NULL;
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
    if (is_real(request, id))
        reply_listing(request, id, size, offset, handle_of(info), list_real);
    else if (is_stand_in(id))
        fuse_reply_buf(request, NULL, 0);
    else
        operations.readdir(request, id, size, offset, info);
}

void install_folders(struct fuse_lowlevel_ops *handlers)
{
    handlers->opendir = on_opendir;
    handlers->readdir = on_readdir;
}
