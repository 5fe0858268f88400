/*
 * The work behind one request, which may take minutes if an index must be built.
 *
 * The kernel makes a caller wait for the reply even after SIGKILL. So a task that cannot be
 * answered from what is already known runs on a background thread, while its handler watches for
 * a signal that is to end the caller, and answers that at once. The task then goes on, for the next
 * one who asks. Other signals wait for the answer: no program expects EINTR from stat.
 */
#ifndef RANKFS_FUSE_TASK_H
#define RANKFS_FUSE_TASK_H

#include "fuse/session.h"

#include <limits.h>

/* What goes in and comes out. It owns what its pointers hold. */
struct task {
    struct rankfs_node *node;
    char folder[PATH_MAX]; /* where there is no node yet */
    char name[NAME_MAX + 1];
    int64_t patience; /* how long the handler waits before it gives ETIMEDOUT; 0 for ever */
    pid_t caller;
    struct stat st;
    bool exact;
    struct rankfs_file *file;
    struct dirents *dirents;
};

/* Returns a negative number on failure. Unless it `may_wait`, it can return -EAGAIN instead of
 * doing anything slow; it is then called again on a background thread. */
typedef int task_function(struct rankfs *fs, struct task *task, bool may_wait,
                          struct rankfs_error *err);

/*
 * Returns true with `task` filled, for the caller to reply and release. Otherwise it has replied
 * with an error, and the task is no longer the caller's.
 */
bool task_run(fuse_req_t request, struct task *task, task_function *function);

/* The same without a reply. Returns what `function` does. The task is still to be released. */
int task_attempt(fuse_req_t request, struct task *task, task_function *function,
                 struct rankfs_error *err);

void task_release(struct task *task);

#endif
