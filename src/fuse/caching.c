#include "fuse/caching.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/str.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LEAST_LARGE_SIZE = 1 << 20,
    SAMPLE_SIZE = 4096,
    /* Not a usual log: Python also holds back as much as st_blksize of what it appends. */
    LEAST_HUGE_SIZE = 16 << 20,
    /* With its header, this fits the largest pipe that a user can splice through. */
    ADVISED_READ = 512 << 10
};

#define MAY_GROW_FOR (60 * SECOND)

/* The handles of one file that changes in place. Guarded by the session's lock. */
struct opens {
    size_t handles;
    int backing;   /* or 0. The kernel wants all of them to share one, or none: the first says */
    bool uncached; /* one of them has read past the page cache */
};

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

/* The lock is held in this and the next. */
static struct opens *find_opens(const struct session *session, fuse_ino_t id)
{
    const uint64_t *slot = map_find(&session->opens, id);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return slot ? (struct opens *)(uintptr_t)*slot : NULL;
}

/* Unless every open file is counted, there must be no new backing file. */
static struct opens *add_opens(struct session *session, fuse_ino_t id, int backing_fd)
{
    struct opens *opens = malloc(sizeof *opens);
    uint64_t *slot = opens ? map_put(&session->opens, id) : NULL;
    if (!slot) {
        free(opens);
        session->features.backing_files = false;
        return NULL;
    }
    const bool tries = backing_fd >= 0 && session->features.backing_files;
    const int backing = tries ? backing_open(session->fuse, backing_fd) : 0;
    if (backing == -EPERM)
        session->features.backing_files = false;
    *opens = (struct opens){.backing = MAX(backing, 0)};
    *slot = (uintptr_t)opens;
    return opens;
}

/* `info` has its direct_io. `backing_fd` is to become a backing file if it can, or is -1. */
static void count_handle(struct session *session, fuse_ino_t id, int backing_fd,
                         struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);
    const int access = info->flags & O_ACCMODE;
    pthread_mutex_lock(&session->lock);
    struct opens *opens = find_opens(session, id);
    if (!opens)
        opens = add_opens(session, id, backing_fd);
    if (opens) {
        handle->counted = id;
        handle->backing = opens->backing;
        opens->handles++;
        opens->uncached |= opens->backing || (info->direct_io && access != O_WRONLY);
    }
    pthread_mutex_unlock(&session->lock);
    if (handle->backing) /* writes always come to the daemon */
        info->direct_io = access != O_RDONLY;
}

void caching_release(struct session *session, const struct handle *handle)
{
    if (!handle->counted)
        return;
    pthread_mutex_lock(&session->lock);
    struct opens *opens = find_opens(session, handle->counted);
    assert(opens && opens->handles > 0);
    const bool last = --opens->handles == 0;
    if (last) {
        map_remove(&session->opens, handle->counted);
        free(opens);
    }
    pthread_mutex_unlock(&session->lock);
    if (last && handle->backing)
        backing_close(session->fuse, handle->backing);
}

double caching_attr_timeout(struct session *session, fuse_ino_t id)
{
    pthread_mutex_lock(&session->lock);
    const struct opens *opens = find_opens(session, id);
    const bool uncached = opens && opens->uncached;
    pthread_mutex_unlock(&session->lock);
    return uncached ? 0 : BRIEFLY;
}

static void forget_attributes(const struct session *session, fuse_ino_t id)
{
    fuse_lowlevel_notify_inval_inode(session->fuse, id, -1, 0);
}

/* Not Parquet: each query reads that again, and it is costly to compute. */
static bool is_large_and_loaded_whole(struct rankfs_node *node)
{
    const struct str path = str_of(rankfs_node_path(node));
    struct stat st;
    struct rankfs_error ignored;
    return (str_ends(path, ".trc") || str_ends(path, ".pftrace") || str_ends(path, ".json")) &&
           rankfs_node_try_peek(node, &st, &ignored) > 0 && st.st_size >= LEAST_LARGE_SIZE;
}

void caching_choose_merged(struct session *session, struct rankfs_node *node,
                           struct fuse_file_info *info)
{
    const bool grows = rankfs_node_nature(node) == RANKFS_FOLLOWING;
    info->keep_cache = !grows;
    info->direct_io = session->setup->direct_io ||
                      (session->features.maps_direct && (grows || is_large_and_loaded_whole(node)));
    if (grows && info->direct_io) {
        handle_of(info)->advances = true;
        count_handle(session, rankfs_node_id(node), -1, info);
        forget_attributes(session, rankfs_node_id(node));
    }
}

static bool is_binary(int fd)
{
    char sample[SAMPLE_SIZE];
    const ssize_t size = read_at(fd, sample, sizeof sample, 0);
    return size > 0 && memchr(sample, '\0', (size_t)size);
}

static bool is_better_read_directly(int fd, const struct stat *st)
{
    return timespec_ns(st->st_mtim) > clock_ns(CLOCK_REALTIME) - MAY_GROW_FOR ||
           (st->st_size >= LEAST_LARGE_SIZE && is_binary(fd));
}

/*
 * Through the page cache, a write is copied once more, and is cut at a page's end, where a line
 * from outside the mount could get in between.
 */
static bool is_better_direct(const struct session *session, int fd, int flags,
                             const struct stat *st)
{
    if ((flags & O_ACCMODE) == O_WRONLY)
        return true;
    if (!session->features.maps_direct) /* a job needs mmap more than the option */
        return session->setup->direct_io && !session->setup->writable;
    return session->setup->direct_io || flags & O_APPEND ||
           ((flags & O_ACCMODE) == O_RDONLY && is_better_read_directly(fd, st));
}

void caching_choose_real(struct session *session, fuse_ino_t id, int fd,
                         struct fuse_file_info *info)
{
    struct stat st = {0};
    const bool reads_large = (info->flags & O_ACCMODE) == O_RDONLY && fstat(fd, &st) == 0 &&
                             st.st_size >= LEAST_LARGE_SIZE;
    info->direct_io = is_better_direct(session, fd, info->flags, &st);
    count_handle(session, id, reads_large ? fd : -1, info);
    /* Whoever opens a file sees all that was written before, also from outside. */
    forget_attributes(session, id);
}
