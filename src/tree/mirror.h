/* The part of the tree that is RESULTS itself. */
#ifndef RANKFS_TREE_MIRROR_H
#define RANKFS_TREE_MIRROR_H

#include "tree/tree.h"

/* As lstat. ELOOP if the way leads through a symlink. */
int mirror_stat(struct rankfs *fs, const char *path, struct stat *st, struct error *err);

#endif
