#include "fuse/passthrough/locks.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* A blocked call could not be interrupted, so a waiter tries again and again. */
#define FIRST_PAUSE (MILLISECOND / 10)
#define LONGEST_PAUSE (20 * MILLISECOND)
/* close returns before the kernel has told us, and the flock that it ends must not be in the way.
 */
#define CLOSE_IN_FLIGHT (20 * MILLISECOND)

/*
 * The fcntl locks of one process on one file. All of the daemon's own would merge, so each owner
 * has the file open once more, and takes the kind of lock that belongs to an open file.
 */
struct lock_owner {
    struct lock_owner *next; /* of the same file */
    uint64_t owner;
    pid_t pid;
    const struct real_file *through;
    int fd;
};

static struct lock_owner *first_owner(const struct passthrough *passthrough, uint64_t id)
{
    const uint64_t *slot = map_find(&passthrough->lock_owners, id);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return slot ? (struct lock_owner *)(uintptr_t)*slot : NULL;
}

void locks_release(struct passthrough *passthrough, const struct real_file *file,
                   const uint64_t *owner)
{
    const uint64_t id = file->inode->id;
    struct lock_owner *kept = NULL, *ended = NULL;
    pthread_mutex_lock(&passthrough->lock);
    for (struct lock_owner *one = first_owner(passthrough, id), *next; one; one = next) {
        next = one->next;
        struct lock_owner **list =
            (owner ? one->owner == *owner : one->through == file) ? &ended : &kept;
        one->next = *list;
        *list = one;
    }
    if (kept)
        *map_find(&passthrough->lock_owners, id) = (uintptr_t)kept;
    else if (ended)
        map_remove(&passthrough->lock_owners, id);
    pthread_mutex_unlock(&passthrough->lock);
    for (struct lock_owner *next; ended; ended = next) {
        next = ended->next;
        fcntl(ended->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
        close(ended->fd);
        free(ended);
    }
}

/* For both kinds of lock if the caller may, since its next may come through another descriptor. */
static int open_again(const struct real_file *file)
{
    const struct fd_path path = fd_path(file->fd);
    int fd = open(path.text, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        fd = open(path.text, (fcntl(file->fd, F_GETFL) & O_ACCMODE) | O_CLOEXEC);
    if (fd < 0) /* its mode has changed since it was opened */
        fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    return fd;
}

/* The lock is held. */
static struct lock_owner *owner_of(struct passthrough *passthrough, const struct real_file *file,
                                   uint64_t owner, pid_t pid)
{
    struct lock_owner *first = first_owner(passthrough, file->inode->id);
    for (struct lock_owner *one = first; one; one = one->next) {
        if (one->owner == owner) {
            one->pid = pid ? pid : one->pid;
            return one;
        }
    }
    struct lock_owner *added = malloc(sizeof *added);
    const int fd = added ? open_again(file) : -1;
    uint64_t *slot = fd >= 0 ? map_put(&passthrough->lock_owners, file->inode->id) : NULL;
    if (!slot) {
        if (fd >= 0)
            close(fd);
        free(added);
        return NULL;
    }
    *added = (struct lock_owner){first, owner, pid, file, fd};
    *slot = (uintptr_t)added;
    return added;
}

/* Such a lock names no process. Its owner is the one of ours for whom it is not in the way. */
static pid_t holder_of(const struct lock_owner *owners, const struct flock *held)
{
    for (; owners; owners = owners->next) {
        struct flock probe = {F_WRLCK, SEEK_SET, held->l_start, held->l_len};
        if (owners->pid && fcntl(owners->fd, F_OFD_GETLK, &probe) == 0 && probe.l_type == F_UNLCK)
            return owners->pid;
    }
    return 0;
}

/* `command` does not wait. */
static int control(struct passthrough *passthrough, const struct fuse_file_info *info, int command,
                   struct flock *lock)
{
    const struct real_file *file = handle_of(info)->real;
    pthread_mutex_lock(&passthrough->lock);
    const struct lock_owner *owner =
        owner_of(passthrough, file, info->lock_owner, command == F_OFD_SETLK ? lock->l_pid : 0);
    struct flock own = *lock;
    own.l_pid = 0;
    const int result = !owner ? -ENOLCK : fcntl(owner->fd, command, &own) < 0 ? -errno : 0;
    if (result == 0 && command == F_OFD_GETLK) {
        if (own.l_type != F_UNLCK && own.l_pid < 0)
            own.l_pid = holder_of(first_owner(passthrough, file->inode->id), &own);
        *lock = own;
    }
    pthread_mutex_unlock(&passthrough->lock);
    return result;
}

/* Takes an fcntl lock, or without one does a flock `operation`. */
static int try_lock(struct call *call, const struct fuse_file_info *info, struct flock *lock,
                    int operation)
{
    if (lock)
        return control(call->passthrough, info, F_OFD_SETLK, lock);
    return flock(handle_of(info)->real->fd, operation | LOCK_NB) < 0 ? -errno : 0;
}

/* As on NFS, a lock is where this machine's pages of the file meet what others have written. */
static void drop_pages(fuse_req_t request, fuse_ino_t id)
{
    fuse_lowlevel_notify_inval_inode(session_of(request)->fuse, id, 0, 0);
}

static void set_lock(fuse_req_t request, fuse_ino_t id, const struct fuse_file_info *info,
                     struct flock *lock, int operation, int64_t patience)
{
    if (!is_real(request, id)) {
        fuse_reply_err(request, 0);
        return;
    }
    const bool unlocks = lock ? lock->l_type == F_UNLCK : operation & LOCK_UN;
    if (unlocks)
        drop_pages(request, id);
    struct call call;
    int result =
        call_begin(&call, request, id, TO_READ) ? try_lock(&call, info, lock, operation) : 0;
    for (int64_t pause = FIRST_PAUSE; result == -EAGAIN && patience > 0;
         patience -= pause, pause = MIN(2 * pause, LONGEST_PAUSE)) {
        const struct timespec span = ns_timespec(pause);
        nanosleep(&span, NULL);
        const bool given_up = (patience > CLOSE_IN_FLIGHT && fuse_req_interrupted(request)) ||
                              fuse_session_exited(session_of(request)->fuse);
        result = given_up ? -EINTR : try_lock(&call, info, lock, operation);
    }
    if (call_take(&call, result) && !unlocks)
        drop_pages(request, id);
    call_reply(&call);
}

static void on_setlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info,
                     struct flock *lock, int waits)
{
    set_lock(request, id, info, lock, 0, waits ? INT64_MAX : 0);
}

static void on_flock(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info, int operation)
{
    set_lock(request, id, info, NULL, operation, operation & LOCK_NB ? CLOSE_IN_FLIGHT : INT64_MAX);
}

static void on_getlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info,
                     struct flock *lock)
{
    if (!is_real(request, id)) {
        fuse_reply_lock(request, &(struct flock){.l_type = F_UNLCK});
        return;
    }
    struct call call;
    if (call_begin(&call, request, id, TO_READ))
        call_take(&call, control(call.passthrough, info, F_OFD_GETLK, lock));
    if (call_end(&call))
        fuse_reply_lock(request, lock);
}

void install_locks(struct fuse_lowlevel_ops *handlers)
{
    handlers->getlk = on_getlk;
    handlers->setlk = on_setlk;
    handlers->flock = on_flock;
}
