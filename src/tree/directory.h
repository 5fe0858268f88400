/*
 * What a directory of RESULTS holds right now: its names, and the runs among them. Cluster
 * filesystems send no change events, so it is read again once it is 200 ms old. The same goes for
 * the inputs of each run. `path` is relative to RESULTS, and "" for RESULTS itself.
 */
#ifndef RANKFS_TREE_DIRECTORY_H
#define RANKFS_TREE_DIRECTORY_H

#include "layout/entry.h"
#include "tree/tree.h"

/* A memo value. */
struct directory {
    int64_t expires;           /* on the monotonic clock */
    struct finder finder;      /* its runs are in the order of their folders */
    char merged[NAME_MAX + 1]; /* the name of its merged/ */
    bool lists_merged;         /* it holds a run, or is the root; elsewhere that name is unlisted */
    struct visibility visibility; /* private */
};

/* Who may list its merged/. */
struct visibility directory_visibility(const struct directory *dir);

/* Pinned, or NULL. */
const struct directory *directory_get(struct rankfs *fs, const char *path, enum wait_mode mode,
                                      struct error *err);

/* The same, but never older than the directory's last change. */
const struct directory *directory_get_exact(struct rankfs *fs, const char *path, struct error *err);

/* The run in this folder under merged/, or NULL. */
const struct found *directory_find(const struct directory *dir, const char *folder);

/* What the root's README.txt says of the folders below it, in `arena`; or NULL. */
const char *directory_runs_below(struct rankfs *fs, enum wait_mode mode, struct arena *arena,
                                 struct error *err);

/* The newest version of one of its runs, pinned; or NULL. */
const struct run *directory_run(struct rankfs *fs, const struct directory *dir,
                                const struct found *found, enum wait_mode mode, struct error *err);

/* Makes the next request look at this run's inputs again. */
void directory_expire(struct rankfs *fs, const struct run *run);

/*
 * Calls `each` for `top` and the directories down to `levels` below it, nearest first, passing
 * over those that cannot be read. It stops after `most` of them, and returns as rankfs_runs does.
 */
int directory_walk(struct rankfs *fs, const char *top, unsigned levels, size_t most,
                   int (*each)(void *arg, const struct directory *dir, struct error *err),
                   void *arg, struct error *err);

#endif
