/* The public functions that give a node's attributes. */
#include "api/error.h"
#include "base/clock.h"
#include "merge/follow.h"
#include "tree/merged.h"
#include "tree/mirror.h"

#include <unistd.h>

enum {
    PREFERRED_READ = 1024 * 1024 /* the most that one request carries; cat and cp go by it */
};

enum effort {
    KNOWN_ONLY,
    WITHOUT_SIZE, /* unless that is known */
    WITH_SIZE
};

static void describe(const struct rankfs_node *node, const struct location *location,
                     struct stat *st)
{
    struct visibility visibility = location->dependencies.visibility;
    int64_t changed = location->dependencies.changed;
    if (!location->place.scope.run) /* above the runs there is nothing but their names */
        visibility = directory_visibility(location->dir);
    if (location->kind != AT_FILE)
        changed = MAX(changed, location->dir->finder.changed);
    /* An NFS client looks a name up again only if its folder has changed since it last did. */
    if (node->type == S_IFDIR) {
        const int64_t leased_until = node->fs->leased_until, now = clock_ns(CLOCK_REALTIME);
        changed = MAX(changed, MIN(leased_until, now));
    }

    static const mode_t reach[] = {0700, 0750, 0755};
    *st = (struct stat){
        .st_mode =
            node->type | (reach[visibility.kind] & (node->type == S_IFDIR ? 0555 : 0444)) | 0200,
        .st_nlink = 1,
        .st_uid = geteuid(),
        .st_gid = visibility.kind == VISIBLE_TO_GROUP ? visibility.group : getegid(),
        .st_blksize = PREFERRED_READ};
    st->st_atim = st->st_mtim = st->st_ctim = ns_timespec(changed);
}

static void set_size(struct stat *st, uint64_t size)
{
    st->st_size = (off_t)size;
    st->st_blocks = (blkcnt_t)((size + 511) / 512); /* with fewer, cp and tar look for holes */
}

static int stat_mirrored(struct rankfs_node *node, struct stat *st, struct error *err)
{
    const int result = mirror_stat(node->fs, node->path, st, err);
    if (result < 0 && result != -ENOENT && result != -ELOOP && result != -ENOTDIR)
        return result;
    if (result < 0 || (st->st_mode & S_IFMT) != node->type ||
        (node->type != S_IFDIR && st->st_ino != node->inode))
        return FAIL(err, ESTALE, "%s has been removed or replaced", node->path);
    return 1;
}

static int advance(struct rankfs_node *node, const struct location *location, uint64_t *size,
                   struct error *err)
{
    struct request_work work;
    if (work_begin(&work, node->fs, location->place.scope.run, err) < 0)
        return error_code(err);
    const int result = merged_check_strict(location, err) < 0
                           ? error_code(err)
                           : follow_advance(node->follow, &location->place.scope, size, err);
    work_end(&work);
    return result;
}

/* Folders and growing files have no version: they are what their path leads to now. */
static int stat_unversioned(struct rankfs_node *node, enum effort effort, struct stat *st,
                            struct error *err)
{
    struct location *location =
        location_find(node->fs, node->path, effort == KNOWN_ONLY ? NO_WAIT : MAY_WAIT, err);
    if (!location && err->code != ENOENT)
        return error_code(err);
    int result = 1;
    if (!location || location->kind == IN_MIRROR)
        result = FAIL(err, ESTALE, "%s is gone", node->path);
    else
        describe(node, location, st);
    if (result > 0 && node->follow) {
        uint64_t size = 0;
        if (effort != WITH_SIZE)
            result = follow_peek(node->follow, &location->place.scope, &size);
        else if (advance(node, location, &size, err) < 0)
            result = error_code(err);
        set_size(st, size);
    }
    location_free(location);
    return result;
}

static int stat_merged(struct rankfs_node *node, enum effort effort, struct stat *st,
                       struct error *err)
{
    describe(node, node->location, st);
    pthread_mutex_lock(&node->fs->lock);
    const bool known = node->sized;
    uint64_t size = node->size;
    pthread_mutex_unlock(&node->fs->lock);
    if (!known && effort == WITH_SIZE && merged_size(node, &size, err) < 0)
        return error_code(err);
    set_size(st, size);
    return known || effort == WITH_SIZE;
}

static int stat_node(struct rankfs_node *node, enum effort effort, struct stat *st,
                     struct rankfs_error *err)
{
    struct error why;
    const int result = node->nature == RANKFS_MIRRORED ? stat_mirrored(node, st, &why)
                       : node->location                ? stat_merged(node, effort, st, &why)
                                                       : stat_unversioned(node, effort, st, &why);
    st->st_ino = node->id;
    return result < 0 ? publish_error(&why, err) : result;
}

int rankfs_node_stat(struct rankfs_node *node, struct stat *st, struct rankfs_error *err)
{
    const int result = stat_node(node, WITH_SIZE, st, err);
    return MIN(result, 0);
}

int rankfs_node_peek(struct rankfs_node *node, struct stat *st, struct rankfs_error *err)
{
    return stat_node(node, WITHOUT_SIZE, st, err);
}

int rankfs_node_try_peek(struct rankfs_node *node, struct stat *st, struct rankfs_error *err)
{
    return stat_node(node, KNOWN_ONLY, st, err);
}
