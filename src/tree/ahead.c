/* The public functions that fill the cache ahead of time, alone or as one of many processes. */
#include "index/share.h"
#include "tree/folder.h"
#include "tree/node.h"

static int index_file(struct rankfs_node *node, bool only_shareable, struct rankfs_error *err)
{
    if (!node->location || node->location->kind != AT_FILE ||
        (only_shareable && !node->location->entry->shareable))
        return 0;
    struct rankfs_file *file = rankfs_file_open(node, err);
    struct stat st;
    const int result = file ? rankfs_node_stat(node, &st, err) : -err->code;
    rankfs_file_close(file);
    return result;
}

static int index_below(struct rankfs_node *node, bool only_shareable, struct rankfs_error *err)
{
    if (node->type != S_IFDIR || node->nature != RANKFS_MERGED)
        return index_file(node, only_shareable, err);
    struct listing listing = {0};
    struct error why;
    /* No variable entry leads to a shareable file, and its names may take a pass of their own. */
    int result = folder_list(node->fs, node->path, only_shareable, &listing, &why) < 0
                     ? publish_error(&why, err)
                     : 0;
    for (size_t i = 0; result == 0 && i < listing.count; i++) {
        char path[PATH_MAX];
        if (!path_join(path, node->path, listing.items[i].name))
            continue;
        struct rankfs_node *child = node_at(node->fs, path, MAY_WAIT, &why);
        result = child ? index_below(child, only_shareable, err) : publish_error(&why, err);
        rankfs_node_release(child);
    }
    listing_release(&listing);
    return result;
}

int rankfs_index_shareable(struct rankfs_node *node, struct rankfs_error *err)
{
    return index_below(node, true, err);
}

int rankfs_index(struct rankfs_node *node, struct rankfs_error *err)
{
    node->fs->env.worth_keeping = 0;
    return index_below(node, false, err);
}

void rankfs_share(struct rankfs *fs, unsigned member, unsigned members)
{
    fs->env.share.member = member;
    fs->env.share.members = members;
}

bool rankfs_share_join(struct rankfs *fs, unsigned members)
{
    return share_join(&fs->env, members);
}
