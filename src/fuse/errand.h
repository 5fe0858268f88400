/*
 * Work that may take minutes, such as building an index. The kernel makes a caller wait for the
 * reply even after SIGKILL, so the work runs on a thread of its own, and the handler can answer an
 * interrupt at once. The work then goes on, for the next one who asks.
 */
#ifndef RANKFS_FUSE_ERRAND_H
#define RANKFS_FUSE_ERRAND_H

#include "fuse/session.h"

#include <limits.h>

/* What goes in and comes out. Whatever the pointers hold at the end is released. */
struct errand {
    struct rankfs_node *node;
    char name[NAME_MAX + 1];
    pid_t caller;
    struct stat st;
    bool exact;
    struct rankfs_file *file;
    struct dirents *dirents;
};

typedef int errand_work(struct rankfs *fs, struct errand *errand, struct rankfs_error *err);

/*
 * Does the work, on this thread unless it `may_be_slow`. Returns true with `errand` filled, for the
 * caller to reply and release. Otherwise it has replied with an error, and released it.
 */
bool errand_run(fuse_req_t request, struct errand *errand, errand_work *work, bool may_be_slow);

void errand_release(struct errand *errand);

#endif
