/* The public functions that say what a node is, and what a folder or a symlink holds. */
#include "tree/node.h"
#include "api/error.h"
#include "tree/list.h"

#include <stdio.h>

void rankfs_node_release(struct rankfs_node *node)
{
    memo_put(node);
}

const char *rankfs_node_path(const struct rankfs_node *node)
{
    return node->path;
}

uint64_t rankfs_node_id(const struct rankfs_node *node)
{
    return node->id;
}

enum rankfs_nature rankfs_node_nature(const struct rankfs_node *node)
{
    return node->nature;
}

int rankfs_node_list(struct rankfs_node *node,
                     int (*each)(void *arg, const char *name, uint64_t id, mode_t type), void *arg,
                     struct rankfs_error *err)
{
    struct error why;
    struct listing listing = {0};
    int result = tree_list(node->fs, node->path, false, &listing, &why);
    if (result < 0)
        publish_error(&why, err);
    for (size_t i = 0; result == 0 && i < listing.count; i++) {
        const struct listed *item = &listing.items[i];
        result = each(arg, item->name, item->inode, (mode_t)DTTOIF(item->type));
        if (result < 0)
            publish_error(error_set_errno(&why, -result, "%s", node->path), err);
    }
    listing_release(&listing);
    return result;
}

int rankfs_node_readlink(struct rankfs_node *node, char *target, size_t size,
                         struct rankfs_error *err)
{
    char text[PATH_MAX];
    int result = node->type == S_IFLNK ? root_readlink(&node->fs->env.files.root, node->path, text)
                                       : -EINVAL;
    if (result == 0 && (size_t)snprintf(target, size, "%s", text) >= size)
        result = -ENAMETOOLONG;
    struct error why;
    return result < 0 ? publish_error(error_set_errno(&why, -result, "%s", node->path), err) : 0;
}
