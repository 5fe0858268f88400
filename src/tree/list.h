/* Lists any folder of the tree, mirrored or merged, with the ids that lookups will give. */
#ifndef RANKFS_TREE_LIST_H
#define RANKFS_TREE_LIST_H

#include "base/listing.h"
#include "tree/tree.h"

/*
 * Fills the empty `listing`; each name's `inode` is its id. Release it even on failure. With
 * `quick`, names that may take a pass over the inputs are left out.
 */
int tree_list(struct rankfs *fs, const char *path, bool quick, struct listing *listing,
              struct error *err);

/*
 * Lists a selector or an unlisted merged/ in its parent for the next second. The kernel reconnects
 * an NFS handle of a folder by looking for it there.
 */
void tree_show_unlisted(struct rankfs *fs, const char *path);

#endif
