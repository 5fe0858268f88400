/*
 * The results directory, and the only way to a file in or outside it. Thread-safe.
 *
 * The kernel is never left to follow a symlink or "..": either could lead into our own mount, and
 * deadlock, or out of RESULTS, and show others what they may not see. root_resolve follows them
 * by hand to a real path: one that has neither, and that is relative to RESULTS ("" is RESULTS
 * itself) or, outside it, absolute. All the other functions take real paths.
 *
 * These return a negative errno and no message, since their callers word it.
 */
#ifndef RANKFS_BASE_ROOT_H
#define RANKFS_BASE_ROOT_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

struct root {
    int fd;                    /* opened before anything is mounted over it */
    char path[PATH_MAX];       /* absolute */
    char mountpoint[PATH_MAX]; /* absolute; empty if there is none */
    bool shared;               /* other users may come, so ACLs count */
    bool confined;             /* outside RESULTS, only `allowed` may be read */
    char **allowed;            /* owned; absolute files and folders */
    size_t allowed_count;
};

int root_init(struct root *root, const char *results, struct error *err);
int root_allow(struct root *root, const char *path, struct error *err);
void root_release(struct root *root);

/* -EXDEV if the path leaves a confined root, and -EDEADLK if it enters our own mount. */
int root_resolve(const struct root *root, const char *path, char real[static PATH_MAX]);

int root_open(const struct root *root, const char *real, int flags); /* a descriptor */
int root_lstat(const struct root *root, const char *real, struct stat *st);
int root_readlink(const struct root *root, const char *real, char target[static PATH_MAX]);
bool root_has_acl(const struct root *root, const char *real);

/* True for the mount point, if it lies inside RESULTS, and for all under it. */
bool root_is_own_mount(const struct root *root, const char *real);

/* Joins with a slash unless a part is empty. False if the result does not fit. */
bool path_join(char out[static PATH_MAX], const char *folder, const char *name);
const char *path_base(const char *path);

#endif
