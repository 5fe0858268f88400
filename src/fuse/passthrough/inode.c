#include "fuse/passthrough/inode.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/str.h"
#include "fuse/caching.h"

#include <assert.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_RECENT = 1024,
    RECENT_SHARE = 16 /* of the limit on descriptors */
};

struct fd_path fd_path(int fd)
{
    struct fd_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

uint64_t inode_number(const struct inodes *inodes, dev_t device, ino_t number)
{
    return device == inodes->device ? number : hash_u64(device, number);
}

static int stat_fd(const struct inodes *inodes, int fd, struct stat *st)
{
    if (fstat(fd, st) < 0)
        return -errno;
    st->st_ino = inode_number(inodes, st->st_dev, st->st_ino);
    caching_advise(st);
    return 0;
}

int inode_stat(const struct inodes *inodes, const struct inode *inode, struct stat *st)
{
    return stat_fd(inodes, inode->fd, st);
}

/* A removed file's number is soon used again. Its handle, where there are any, is not. */
static uint64_t id_of(int fd, const struct stat *st)
{
    alignas(struct file_handle) char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
    struct file_handle *handle = (struct file_handle *)room;
    handle->handle_bytes = MAX_HANDLE_SZ;
    int mount;
    const uint64_t id = hash_u64(st->st_mode & S_IFMT, st->st_ino);
    return name_to_handle_at(fd, "", handle, &mount, AT_EMPTY_PATH) == 0
               ? hash_bytes(id, handle->f_handle, handle->handle_bytes)
               : id;
}

static struct inode *as_inode(uint64_t value)
{
    return (struct inode *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

/* The lock is held in this and the next four. */
static struct inode *find(const struct inodes *inodes, uint64_t id)
{
    const uint64_t *slot = map_find(&inodes->by_id, id);
    return slot ? as_inode(*slot) : NULL;
}

static struct inode *add(struct inodes *inodes, uint64_t id, mode_t type)
{
    struct inode *inode = malloc(sizeof *inode);
    uint64_t *slot = inode ? map_put(&inodes->by_id, id) : NULL;
    if (!slot) {
        free(inode);
        return NULL;
    }
    *inode = (struct inode){id, type, -1};
    *slot = (uintptr_t)inode;
    return inode;
}

static void free_if_unused(struct inodes *inodes, struct inode *inode)
{
    while (inode && !inode->lookups && !inode->pins && !inode->children) {
        struct inode *parent = inode->parent;
        assert(inode->fd < 0 && !inode->recent);
        map_remove(&inodes->by_id, inode->id);
        free(inode->name);
        free(inode);
        if (parent)
            parent->children--;
        inode = parent;
    }
}

/* Takes over `*name` if the inode moves. After renames outside, `folder` may seem to be in it. */
static bool move(struct inodes *inodes, struct inode *inode, struct inode *folder, char **name)
{
    if (inode->parent == folder && strcmp(inode->name, *name) == 0)
        return false;
    for (const struct inode *above = folder; above; above = above->parent)
        if (above == inode)
            return false;
    struct inode *before = inode->parent;
    free(inode->name);
    inode->name = *name;
    *name = NULL;
    inode->parent = folder;
    inode->moves++;
    folder->children++;
    if (before)
        before->children--;
    free_if_unused(inodes, before);
    return true;
}

/* Takes over `*fd` if the inode has none. Returns a folder whose pin the caller must drop. */
static struct inode *add_pin(struct inodes *inodes, struct inode *inode, int *fd)
{
    if (inode->pins++ == 0) {
        inode->fd = *fd;
        *fd = -1;
    }
    if (inode->type != S_IFDIR)
        return NULL;
    if (inode->recent)
        TAILQ_REMOVE(&inodes->recent, inode, link);
    inode->pins += !inode->recent;
    inodes->recent_count += !inode->recent;
    inode->recent = true;
    TAILQ_INSERT_TAIL(&inodes->recent, inode, link);
    if (inodes->recent_count <= inodes->most_recent)
        return NULL;
    struct inode *oldest = TAILQ_FIRST(&inodes->recent);
    TAILQ_REMOVE(&inodes->recent, oldest, link);
    inodes->recent_count--;
    oldest->recent = false;
    return oldest;
}

/* Ends a change that add_pin was part of. Closing may be slow, so it comes after the lock. */
static void unlock_and_drop(struct inodes *inodes, int fd, struct inode *evicted)
{
    pthread_mutex_unlock(&inodes->lock);
    if (fd >= 0)
        close(fd);
    inode_unpin(inodes, evicted);
}

void inode_unpin(struct inodes *inodes, struct inode *inode)
{
    if (!inode)
        return;
    int fd = -1;
    pthread_mutex_lock(&inodes->lock);
    assert(inode->pins > 0);
    if (--inode->pins == 0) {
        fd = inode->fd;
        inode->fd = -1;
        free_if_unused(inodes, inode);
    }
    unlock_and_drop(inodes, fd, NULL);
}

struct inode *inode_find(struct inodes *inodes, uint64_t id)
{
    pthread_mutex_lock(&inodes->lock);
    struct inode *inode = find(inodes, id);
    pthread_mutex_unlock(&inodes->lock);
    return inode;
}

bool inode_path(struct inodes *inodes, const struct inode *inode, const char *name,
                char path[static PATH_MAX])
{
    bool fits = path_join(path, name, "");
    pthread_mutex_lock(&inodes->lock);
    for (; fits && inode->parent; inode = inode->parent)
        fits = path_join(path, inode->name, path);
    pthread_mutex_unlock(&inodes->lock);
    return fits;
}

static int open_child(struct inodes *inodes, const struct inode *folder, const char *name)
{
    char path[PATH_MAX];
    if (strcmp(name, "..") == 0 ||
        (strcmp(name, path_base(inodes->root.mountpoint)) == 0 &&
         inode_path(inodes, folder, name, path) && root_is_own_mount(&inodes->root, path)))
        return -ENOENT;
    const int fd = openat(folder->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* A descriptor for the inode `id`, if that is still at this name. */
static int reopen(struct inodes *inodes, struct inode *folder, const char *name, uint64_t id)
{
    const int result = inode_pin(inodes, folder);
    if (result < 0)
        return result;
    const int fd = open_child(inodes, folder, name);
    inode_unpin(inodes, folder);
    if (fd < 0)
        return fd == -ENOENT ? -ESTALE : fd;
    struct stat st;
    if (stat_fd(inodes, fd, &st) == 0 && id_of(fd, &st) == id)
        return fd;
    close(fd);
    return -ESTALE;
}

int inode_pin(struct inodes *inodes, struct inode *inode)
{
    int fd = -1;
    pthread_mutex_lock(&inodes->lock);
    for (bool again = true; again && fd < 0 && inode->pins == 0;) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%s", inode->name);
        struct inode *folder = inode->parent;
        const uint64_t moves = inode->moves;
        folder->children++; /* it must stay, even if the inode leaves it */
        pthread_mutex_unlock(&inodes->lock);
        fd = reopen(inodes, folder, name, inode->id);
        pthread_mutex_lock(&inodes->lock);
        folder->children--;
        free_if_unused(inodes, folder);
        again = inode->moves != moves;
    }
    const int result = inode->pins ? 0 : MIN(fd, 0);
    struct inode *evicted = result == 0 ? add_pin(inodes, inode, &fd) : NULL;
    unlock_and_drop(inodes, fd, evicted);
    return result;
}

/* Takes over `fd`, which may be a negative errno. */
static int intern(struct inodes *inodes, struct inode *folder, const char *name, int fd,
                  struct sighting *found)
{
    *found = (struct sighting){0};
    if (fd < 0)
        return fd;
    const int result = stat_fd(inodes, fd, &found->st);
    const uint64_t id = id_of(fd, &found->st);
    char *copy = result == 0 ? strdup(name) : NULL;
    struct inode *evicted = NULL;
    pthread_mutex_lock(&inodes->lock);
    struct inode *inode = copy ? find(inodes, id) : NULL;
    if (copy && !inode)
        inode = add(inodes, id, found->st.st_mode & S_IFMT);
    if (inode) {
        found->moved = move(inodes, inode, folder, &copy);
        evicted = add_pin(inodes, inode, &fd);
    }
    unlock_and_drop(inodes, fd, evicted);
    free(copy);
    found->inode = inode;
    return inode ? 0 : result < 0 ? result : -ENOMEM;
}

int inode_look_up(struct inodes *inodes, struct inode *folder, const char *name,
                  struct sighting *found)
{
    const int fd = strlen(name) > NAME_MAX ? -ENAMETOOLONG : open_child(inodes, folder, name);
    return intern(inodes, folder, name, fd, found);
}

int inode_adopt(struct inodes *inodes, struct inode *folder, const char *name, int fd,
                struct sighting *found)
{
    const int own = open(fd_path(fd).text, O_PATH | O_CLOEXEC);
    return intern(inodes, folder, name, own < 0 ? -errno : own, found);
}

int inode_walk(struct inodes *inodes, const char *path, struct sighting *found)
{
    *found = (struct sighting){inode_find(inodes, FUSE_ROOT_ID)};
    inode_pin(inodes, found->inode); /* it always has a descriptor */
    int result = inode_stat(inodes, found->inode, &found->st);
    for (struct str rest = str_of(path); result == 0 && rest.size;) {
        char name[PATH_MAX];
        const struct str next = str_take_until(&rest, '/');
        snprintf(name, sizeof name, "%.*s", STR_ARG(next));
        struct inode *folder = found->inode;
        result = inode_look_up(inodes, folder, name, found);
        inode_unpin(inodes, folder);
    }
    if (result < 0) {
        inode_unpin(inodes, found->inode);
        found->inode = NULL;
    }
    return result;
}

void inode_count_lookup(struct inodes *inodes, struct inode *inode)
{
    pthread_mutex_lock(&inodes->lock);
    inode->lookups++;
    pthread_mutex_unlock(&inodes->lock);
}

void inode_keep_replaced(struct inodes *inodes, struct inode *inode)
{
    pthread_mutex_lock(&inodes->lock);
    if (inode->lookups && !inode->replaced) {
        inode->replaced = true;
        inode->pins++;
    }
    pthread_mutex_unlock(&inodes->lock);
}

void inode_forget(struct inodes *inodes, uint64_t id, uint64_t lookups)
{
    size_t pins = 0;
    pthread_mutex_lock(&inodes->lock);
    struct inode *inode = find(inodes, id);
    if (inode && (inode->lookups -= MIN(lookups, inode->lookups)) == 0) {
        pins = (size_t)inode->replaced + inode->recent;
        if (inode->recent)
            TAILQ_REMOVE(&inodes->recent, inode, link);
        inodes->recent_count -= inode->recent;
        inode->replaced = inode->recent = false;
        if (pins == 0)
            free_if_unused(inodes, inode);
    }
    pthread_mutex_unlock(&inodes->lock);
    for (; pins; pins--)
        inode_unpin(inodes, inode); /* NOLINT(clang-analyzer-unix.Malloc): the last one frees it */
}

int inodes_init(struct inodes *inodes, const char *results, const char *mountpoint,
                struct error *err)
{
    struct rlimit limit = {.rlim_cur = 256};
    getrlimit(RLIMIT_NOFILE, &limit);
    *inodes = (struct inodes){.most_recent = MIN(limit.rlim_cur / RECENT_SHARE + 1, MOST_RECENT),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&inodes->recent);
    if (root_init(&inodes->root, results, err) < 0)
        return error_code(err);
    if (strcmp(mountpoint, inodes->root.path) != 0)
        path_join(inodes->root.mountpoint, mountpoint, "");
    struct stat st;
    if (fstat(inodes->root.fd, &st) < 0)
        return FAIL_ERRNO(err, "%s", results);
    inodes->device = st.st_dev;
    struct inode *top = add(inodes, FUSE_ROOT_ID, S_IFDIR);
    if (!top)
        return FAIL_MEMORY(err);
    top->fd = inodes->root.fd;
    top->pins = 1;
    return 0;
}

void inodes_release(struct inodes *inodes)
{
    for (size_t i = 0; i < inodes->by_id.capacity; i++) {
        if (!inodes->by_id.slots[i].used)
            continue;
        struct inode *inode = as_inode(inodes->by_id.slots[i].value);
        if (inode->fd >= 0 && inode->parent)
            close(inode->fd);
        free(inode->name);
        free(inode);
    }
    map_release(&inodes->by_id);
    root_release(&inodes->root);
}
