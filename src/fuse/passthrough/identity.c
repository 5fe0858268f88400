#include "fuse/passthrough/identity.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library's functions would change every thread. Old 32-bit calls take 16-bit ids. */
#ifdef SYS_setresuid32
#define SET_UIDS SYS_setresuid32
#define SET_GIDS SYS_setresgid32
#define SET_GROUPS SYS_setgroups32
#else
#define SET_UIDS SYS_setresuid
#define SET_GIDS SYS_setresgid
#define SET_GROUPS SYS_setgroups
#endif

bool identity_init(struct identity *own)
{
    *own = (struct identity){geteuid(), getegid()};
    const int count = MAX(getgroups(0, NULL), 0);
    if (!ARRAY_RESERVE(&own->groups, (size_t)count + 1))
        return false;
    const int got = getgroups(count, own->groups.items);
    own->groups.count = (size_t)MAX(got, 0);
    return true;
}

/* The effective uid, and not only the one for files: root's right to exceed a quota must go too. */
static int switch_ids(const struct fuse_ctx *caller, enum intent intent, struct assumed *assumed)
{
    struct groups groups = {0};
    int result = 0;
    const bool open = intent == TO_READ_OPEN || intent == TO_WRITE_OPEN;
    if (!open && !process_groups(caller->pid, caller->uid, caller->gid, &groups))
        result = -ENOMEM;
    assumed->ids = result == 0 && syscall(SET_GROUPS, groups.count, groups.items) == 0;
    if (result == 0 && (!assumed->ids || syscall(SET_GIDS, -1, caller->gid, -1) < 0 ||
                        syscall(SET_UIDS, -1, caller->uid, -1) < 0))
        result = -EPERM;
    free(groups.items);
    return result;
}

int identity_assume(const struct identity *own, const struct fuse_ctx *caller, enum intent intent,
                    struct assumed *assumed)
{
    *assumed = (struct assumed){0};
    if (caller->uid != own->uid || caller->gid != own->gid) {
        /* To the system calls, -1 would mean "stay root". */
        const bool able = own->uid == 0 && caller->uid != (uid_t)-1 && caller->gid != (gid_t)-1;
        const int result = able ? switch_ids(caller, intent, assumed) : -EPERM;
        const bool optional = intent == TO_READ || intent == TO_READ_OPEN ||
                              (intent == TO_WRITE_OPEN && own->uid != 0);
        if (result < 0 && !optional)
            return result;
    }
    if (intent != TO_CREATE)
        return 0;
    /* Masking the mode would be wrong under a default ACL. Threads start with one umask for all. */
    if (unshare(CLONE_FS) < 0)
        return -errno;
    assumed->umask = true;
    assumed->own_umask = umask(caller->umask);
    return 0;
}

void identity_restore(const struct identity *own, const struct assumed *assumed)
{
    if (assumed->umask)
        umask(assumed->own_umask);
    if (assumed->ids &&
        (syscall(SET_UIDS, -1, own->uid, -1) < 0 || syscall(SET_GIDS, -1, own->gid, -1) < 0 ||
         syscall(SET_GROUPS, own->groups.count, own->groups.items) < 0))
        abort(); /* this thread would serve the next caller with this one's rights */
}
