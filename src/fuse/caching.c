#include "fuse/caching.h"

#include "base/array.h"
#include "base/io.h"
#include "base/str.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    LEAST_LARGE_SIZE = 1 << 20,
    SAMPLE_SIZE = 4096,
    /* Not a usual log: Python also holds back as much as st_blksize of what it appends. */
    LEAST_HUGE_SIZE = 16 << 20,
    /* With its header, this fits the largest pipe that a user can splice through. */
    ADVISED_READ = 512 << 10
};

/* A value of `session->opens`: the number of handles, and below that their backing file or 0. */
#define ONE_HANDLE (UINT64_C(1) << 32)

/*
 * The kernel opens a backing file with the daemon's rights, in each mode in which it is asked for.
 * So where others write, there are none: RESULTS may give root less than them, as NFS does.
 */
void caching_want_features(struct session *session)
{
    const struct server_setup *setup = session->setup;
    session->features.maps_direct = true;
    session->features.backing_files = geteuid() == 0 && !(setup->writable && setup->shared);
}

void caching_advise(struct stat *st)
{
    if (S_ISREG(st->st_mode) && st->st_size >= LEAST_HUGE_SIZE)
        st->st_blksize = MAX(st->st_blksize, ADVISED_READ);
}

/* Not Parquet: each query reads that again, and it is costly to compute. */
static bool is_loaded_whole(struct str path)
{
    return str_ends(path, ".trc") || str_ends(path, ".pftrace") || str_ends(path, ".json");
}

void caching_choose_merged(const struct session *session, struct rankfs_node *node,
                           struct fuse_file_info *info)
{
    struct stat st;
    struct rankfs_error ignored;
    info->keep_cache = rankfs_node_nature(node) == RANKFS_MERGED;
    info->direct_io =
        session->setup->direct_io ||
        (session->features.maps_direct && is_loaded_whole(str_of(rankfs_node_path(node))) &&
         rankfs_node_try_peek(node, &st, &ignored) > 0 && st.st_size >= LEAST_LARGE_SIZE);
}

static bool is_binary(int fd)
{
    char sample[SAMPLE_SIZE];
    const ssize_t size = read_at(fd, sample, sizeof sample, 0);
    return size > 0 && memchr(sample, '\0', (size_t)size);
}

/* The lock is held. Without a count for each open file, there must be no new backing file. */
static uint64_t *count_first(struct session *session, fuse_ino_t id, int fd, bool wants_backing)
{
    uint64_t *opens = session->features.backing_files ? map_put(&session->opens, id) : NULL;
    const int backing = opens && wants_backing ? backing_open(session->fuse, fd) : 0;
    if (!opens || backing == -EPERM)
        session->features.backing_files = false;
    if (backing > 0)
        *opens = (uint64_t)backing;
    return opens;
}

/* The kernel wants all who have a file open to share one backing file, or none: the first says. */
static void share_backing(struct session *session, struct handle *handle, fuse_ino_t id, int fd,
                          bool wants_backing)
{
    pthread_mutex_lock(&session->lock);
    uint64_t *opens = map_find(&session->opens, id);
    if (!opens)
        opens = count_first(session, id, fd, wants_backing);
    if (opens) {
        *opens += ONE_HANDLE;
        handle->counted = id;
        handle->backing = (int)(*opens % ONE_HANDLE);
    }
    pthread_mutex_unlock(&session->lock);
}

void caching_release(struct session *session, const struct handle *handle)
{
    if (!handle->counted)
        return;
    pthread_mutex_lock(&session->lock);
    uint64_t *opens = map_find(&session->opens, handle->counted);
    assert(opens && *opens >= ONE_HANDLE);
    const bool last = (*opens -= ONE_HANDLE) < ONE_HANDLE;
    if (last)
        map_remove(&session->opens, handle->counted);
    pthread_mutex_unlock(&session->lock);
    if (last && handle->backing)
        backing_close(session->fuse, handle->backing);
}

/*
 * Through the page cache, a write is copied once more, and is cut at a page's end, where a line
 * from outside the mount could get in between.
 */
static bool is_better_direct(const struct session *session, int fd, int flags, bool reads_large)
{
    if ((flags & O_ACCMODE) == O_WRONLY)
        return true;
    if (!session->features.maps_direct) /* a job needs mmap more than the option */
        return session->setup->direct_io && !session->setup->writable;
    return session->setup->direct_io || flags & O_APPEND || (reads_large && is_binary(fd));
}

void caching_choose_real(struct session *session, fuse_ino_t id, int fd,
                         struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);
    struct stat st;
    const bool writes = (info->flags & O_ACCMODE) != O_RDONLY;
    const bool reads_large = !writes && fstat(fd, &st) == 0 && st.st_size >= LEAST_LARGE_SIZE;
    share_backing(session, handle, id, fd, reads_large);
    /* Writes always come to the daemon. */
    info->direct_io =
        handle->backing ? writes : is_better_direct(session, fd, info->flags, reads_large);
}
