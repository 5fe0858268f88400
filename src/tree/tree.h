/* What is behind the public handles for options and for a whole tree. */
#ifndef RANKFS_TREE_TREE_H
#define RANKFS_TREE_TREE_H

#include "rankfs/rankfs.h"
#include "run/env.h"

struct rankfs_options {
    struct options chosen;
    log_function *log;
    void *log_arg;
    bool frozen, shared;
    char mountpoint[PATH_MAX]; /* empty if the tree is not mounted */
};

enum {
    NODE_MEMORY_SHARE = 32, /* nodes get one part in so many of memory= */
    MOST_FOLLOWED = 32,
    MOST_SHOWN_SELECTORS = 16,
    MOST_GRANTS = 1024
};

/* The version of a merged file that a caller was given; see lease.h. */
struct grant {
    uint64_t key; /* of the caller and the path */
    uint64_t id;
    int64_t given_at;
};

struct rankfs {
    struct rankfs_options *options; /* owned */
    struct env env;
    struct memo *nodes;
    struct handles *handles; /* NULL if the tree is not mounted */
    int64_t started;
    /* Until this time, some name gives a version that is no longer the newest; see lease.h. */
    atomic_int_fast64_t leased_until;

    pthread_mutex_t lock; /* guards all below, and what changes in nodes and holds */
    struct rankfs_node *followed[MOST_FOLLOWED]; /* pinned; the most recently used first */
    uint64_t follow_serial;
    struct {
        char *path;
        int64_t until;
    } shown_selectors[MOST_SHOWN_SELECTORS];
    size_t shown_count;
    struct grant grants[MOST_GRANTS]; /* by key; a newer one takes an older one's place */
};

/* With NO_WAIT, a call fails with EAGAIN where it would list a directory, compute or wait. */
enum wait_mode {
    MAY_WAIT,
    NO_WAIT
};

static inline int error_would_wait(struct error *err)
{
    return FAIL(err, EAGAIN, "that is not known yet");
}

_Static_assert(sizeof(struct rankfs_error) == sizeof(struct error), "each message fits");

/* Hands an error to the caller of a public function, and gives what to return. */
static inline int publish_error(const struct error *from, struct rankfs_error *to)
{
    to->code = from->code;
    memcpy(to->message, from->message, strlen(from->message) + 1);
    return error_code(from);
}

#endif
