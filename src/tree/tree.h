/*
 * The state of one open results directory. src/api/ implements the public header on top of the
 * modules in this folder. A lookup passes through them in this order:
 *
 *   directory  which runs a directory holds right now
 *   snapshot   a run's inputs at one moment, and its version
 *   location   where a path leads: into the mirror, or to an entry of a run
 *   node       the object with an id that stands for that place
 *   lease      which version a merged file's name gives while a job writes
 *   id_log     the way back from an id to its path
 *
 * Then `list` reads a folder, `mirror` a real file's attributes, and `merged` a merged file.
 * `readers` knows which versions are needed, and `sweeper` releases what the others hold.
 */
#ifndef RANKFS_TREE_TREE_H
#define RANKFS_TREE_TREE_H

#include "rankfs/rankfs.h"
#include "tree/readers.h"

struct rankfs_options {
    struct options chosen;
    log_function *log;
    void *log_arg;
    bool frozen, shared;
    bool writable;             /* the front end passes writes through to RESULTS */
    char mountpoint[PATH_MAX]; /* empty if the tree is not mounted */
};

enum {
    NODE_MEMORY_SHARE = 32, /* nodes get one part in so many of memory= */
    MOST_FOLLOWED = 32,
    MOST_SHOWN_SELECTORS = 16,
    MOST_CALLER_LEASES = 1024
};

/* The version of a merged file that one caller was last given; see lease.h. */
struct caller_lease {
    uint64_t key; /* of the caller and the path */
    uint64_t id;
    int64_t given_at;
};

struct rankfs {
    struct rankfs_options *options; /* owned */
    struct env env;
    struct memo *nodes;
    struct id_log *id_log; /* NULL if the tree is not mounted */
    struct readers readers;
    struct sweeper *sweeper; /* NULL if the tree is frozen */
    int64_t started;
    char shared_path[PATH_MAX]; /* see rankfs_share_path */
    /* Until this time, some name gives a version that is no longer the newest; see lease.h. */
    atomic_int_fast64_t leased_until;

    pthread_mutex_t lock; /* guards all below, and what changes in nodes and leases */
    struct rankfs_node *followed[MOST_FOLLOWED]; /* pinned; the most recently used first */
    uint64_t follow_serial;
    struct {
        char *path;
        int64_t until;
    } shown_selectors[MOST_SHOWN_SELECTORS];
    size_t shown_count;
    struct caller_lease
        caller_leases[MOST_CALLER_LEASES]; /* by key; a newer one takes an older one's place */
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

#endif
