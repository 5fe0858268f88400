/* The public functions that fill the cache, alone or as one of many processes, and trim it. */
#include "index/cache.h"
#include "api/error.h"
#include "index/share.h"
#include "tree/list.h"
#include "tree/node.h"

#include <stdio.h>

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

static int index_model(const struct location *location, struct rankfs_error *err)
{
    if (!location || !location->model)
        return 0;
    struct error why;
    const void *model = location->model(&location->place.scope, &why);
    memo_put(model);
    return model ? 0 : publish_error(&why, err);
}

static void note_path(struct rankfs *fs, const char *path)
{
    if (fs->env.share.members)
        snprintf(fs->shared_path, sizeof fs->shared_path, "%s", path);
}

static int index_below(struct rankfs_node *node, bool only_shareable, struct rankfs_error *err)
{
    if (only_shareable && index_model(node->location, err) < 0)
        return -err->code;
    if (node->type != S_IFDIR || node->nature != RANKFS_MERGED)
        return index_file(node, only_shareable, err);
    struct listing listing = {0};
    struct error why;
    /* No variable entry leads to a shareable file, and its names may take a pass of their own. */
    int result = tree_list(node->fs, node->path, only_shareable, &listing, &why) < 0
                     ? publish_error(&why, err)
                     : 0;
    for (size_t i = 0; result == 0 && i < listing.count; i++) {
        char path[PATH_MAX];
        if (!path_join(path, node->path, listing.items[i].name))
            continue;
        note_path(node->fs, path);
        struct rankfs_node *child = node_at(node->fs, path, MAY_WAIT, &why);
        result = child ? index_below(child, only_shareable, err) : publish_error(&why, err);
        rankfs_node_release(child);
    }
    listing_release(&listing);
    return result;
}

int rankfs_index_shareable(struct rankfs_node *node, struct rankfs_error *err)
{
    note_path(node->fs, node->path);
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

const char *rankfs_share_path(const struct rankfs *fs)
{
    return fs->shared_path;
}

bool rankfs_share_join(struct rankfs *fs, unsigned members)
{
    return share_join(&fs->env, members);
}

void rankfs_progress(struct rankfs *fs, uint64_t *done, uint64_t *planned)
{
    *done = fs->env.work_done;
    const uint64_t work_planned = fs->env.work_planned;
    *planned = MAX(work_planned, *done);
}

int rankfs_cache(const struct rankfs_options *options, bool prune, struct rankfs_cache_usage *usage,
                 struct rankfs_error *err)
{
    struct error why;
    struct cache *cache = cache_open(&options->chosen, NULL);
    if (!cache)
        return publish_error(error_set(&why, ENOMEM, "out of memory"), err);
    struct cache_usage left;
    const int result =
        cache_trim(cache, prune ? options->chosen.cache_max : UINT64_MAX, &left, &why);
    snprintf(usage->path, sizeof usage->path, "%s", left.path);
    usage->files = left.files;
    usage->bytes = left.bytes;
    usage->most_bytes = left.most_bytes;
    cache_close(cache);
    return result < 0 ? publish_error(&why, err) : 0;
}
