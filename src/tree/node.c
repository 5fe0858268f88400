#include "tree/node.h"

#include "base/hash.h"
#include "merge/follow.h"
#include "tree/mirror.h"

#include <assert.h>
#include <stdlib.h>

/* The kernel keeps 0, and 1 is the root. */
static uint64_t as_id(uint64_t hash)
{
    return hash < 2 ? hash + 2 : hash;
}

uint64_t id_of_folder(const char *path)
{
    return path[0] ? as_id(hash_text(0, path)) : 1;
}

uint64_t id_of_mirrored(const char *path, uint64_t inode)
{
    return as_id(hash_u64(hash_text(1, path), inode));
}

uint64_t id_of_merged(const char *path, uint64_t key)
{
    return as_id(hash_u64(hash_text(2, path), key));
}

uint64_t merged_key(const struct location *location)
{
    /* What is made from a walk of the trace says less if memory= was too small for it. */
    if (location->kind == AT_FILE)
        return hash_u64(location_key(location), location->place.scope.env->options->memory);
    const struct finder *finder = &location->dir->finder;
    uint64_t key = hash_text(hash_text(0, RANKFS_VERSION), finder->directory);
    for (size_t i = 0; i < finder->runs.count; i++)
        key = hash_text(hash_u64(key, finder->runs.items[i]->inputs.count),
                        finder->runs.items[i]->folder);
    for (size_t i = 0; i < finder->unread.groups.count; i++) {
        const struct unread_group *group = &finder->unread.groups.items[i];
        key = hash_text(hash_text(hash_u64(key, group->count), group->name), group->reason);
    }
    return hash_text(hash_u64(key, finder->unread.more), location->below ? location->below : "");
}

/* A node to be. Its location is taken over, and set to NULL, if the node is new. */
struct draft_node {
    struct rankfs_node fields;
    const char *path;
    struct location **location;
};

static int build_node(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct draft_node *draft = arg;
    struct rankfs_node *node = value;
    *node = draft->fields;
    node->path = strdup(draft->path);
    if (!node->path)
        return FAIL_MEMORY(err);
    *cost = strlen(node->path);
    if (node->nature == RANKFS_FOLLOWING) {
        node->follow = follow_new((*draft->location)->entry->follows);
        if (!node->follow)
            return FAIL_MEMORY(err);
        /* It will keep models alive, and a scratch file open, so only a few may be idle. */
        *cost += (size_t)(node->fs->env.options->memory / NODE_MEMORY_SHARE / 2 / MOST_FOLLOWED);
    } else if (node->nature == RANKFS_MERGED && node->type == S_IFREG) {
        node->location = *draft->location;
        *draft->location = NULL;
        if (node->location->kind == AT_FILE) {
            /* It keeps its run alive, but has no more need of the directory's listing. */
            memo_put(node->location->dir);
            node->location->dir = NULL;
            *cost += node->location->place.scope.run->input_count * 16;
        }
        *cost += sizeof *node->location + node->location->arena.cost;
    }
    assert(node->id != 0 && (node->id == 1) == (node->path[0] == '\0'));
    assert(!node->location == !(node->nature == RANKFS_MERGED && node->type == S_IFREG));
    assert(!node->follow == (node->nature != RANKFS_FOLLOWING));
    return 0;
}

static void release_node(void *value)
{
    struct rankfs_node *node = value;
    follow_free(node->follow);
    location_free(node->location);
    free(node->path);
}

static const struct memo_type node_type = {sizeof(struct rankfs_node), build_node, release_node};

/* Unlike other memo values, a node has parts that change, under the tree's lock. */
static struct rankfs_node *as_node(const void *value)
{
    return (struct rankfs_node *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

struct rankfs_node *node_find(struct rankfs *fs, uint64_t id)
{
    return as_node(memo_find(fs->nodes, &node_type, id));
}

struct rankfs_node *node_hold(struct rankfs_node *node)
{
    return as_node(memo_hold(node));
}

static struct rankfs_node *intern(const struct draft_node *draft, struct error *err)
{
    /* With its run for a parent, a merged file's node and content become obsolete with that. */
    const struct location *location = *draft->location;
    const bool versioned =
        location && location->kind == AT_FILE && draft->fields.nature == RANKFS_MERGED;
    struct rankfs_node *node =
        as_node(memo_get(draft->fields.fs->nodes, &node_type, draft->fields.id, draft,
                         versioned ? location->place.scope.run : NULL, err));
    if (node && strcmp(node->path, draft->path) != 0) {
        error_set(err, EIO, "%s and %s have the same id", node->path, draft->path);
        memo_put(node);
        return NULL;
    }
    if (node && (node->type != draft->fields.type || node->nature != draft->fields.nature)) {
        /* A real folder has taken the name of merged/, or an inode has been used again. */
        memo_forget_value(node);
        memo_put(node);
        return intern(draft, err);
    }
    return node;
}

/* Moves the readable node with this path to the front, or else `fresh`. Returns the front one. */
static struct rankfs_node *use_followed(struct rankfs *fs, const char *path,
                                        struct rankfs_node *fresh)
{
    pthread_mutex_lock(&fs->lock);
    size_t at = 0;
    while (at + 1 < MOST_FOLLOWED && fs->followed[at] && strcmp(fs->followed[at]->path, path) != 0)
        at++;
    struct rankfs_node *there = fs->followed[at];
    const bool known = there && !there->stale && strcmp(there->path, path) == 0;
    struct rankfs_node *front = known ? there : fresh;
    if (front) {
        memmove(&fs->followed[1], &fs->followed[0], at * sizeof *fs->followed);
        fs->followed[0] = known ? front : node_hold(front);
        node_hold(front);
    }
    pthread_mutex_unlock(&fs->lock);
    if (front && !known)
        memo_put(there);
    return front;
}

/* A growing file's bytes depend on its past, so one that was dropped returns with a new id. */
static struct rankfs_node *followed_node(struct draft_node *draft, struct error *err)
{
    struct rankfs *fs = draft->fields.fs;
    struct rankfs_node *node = use_followed(fs, draft->path, NULL);
    if (node)
        return node;
    pthread_mutex_lock(&fs->lock);
    draft->fields.id =
        id_of_merged(draft->path, hash_u64((uint64_t)fs->started, fs->follow_serial++));
    pthread_mutex_unlock(&fs->lock);
    struct rankfs_node *fresh = intern(draft, err);
    node = fresh ? use_followed(fs, draft->path, fresh) : NULL;
    memo_put(fresh);
    return node;
}

static struct rankfs_node *node_of(struct draft_node *draft, struct error *err)
{
    struct rankfs_node *fields = &draft->fields;
    struct location *location = *draft->location;
    if (location->kind == IN_MIRROR) {
        struct stat st;
        if (mirror_stat(fields->fs, draft->path, &st, err) < 0)
            return NULL;
        fields->nature = RANKFS_MIRRORED;
        fields->type = st.st_mode & S_IFMT;
        fields->inode = st.st_ino;
        fields->id = S_ISDIR(st.st_mode) ? id_of_folder(draft->path)
                                         : id_of_mirrored(draft->path, st.st_ino);
        return intern(draft, err);
    }
    if (location->kind == AT_README && !location->dir->finder.directory[0] &&
        !(location->below =
              directory_runs_below(fields->fs, location->mode, &location->arena, err)))
        return NULL;
    const bool file = location->kind == AT_FILE || location->kind == AT_README;
    fields->type = file ? S_IFREG : S_IFDIR;
    if (location->kind == AT_FILE && location->entry->follows) {
        fields->nature = RANKFS_FOLLOWING;
        return followed_node(draft, err);
    }
    fields->nature = RANKFS_MERGED;
    fields->id = file ? id_of_merged(draft->path, merged_key(location)) : id_of_folder(draft->path);
    return intern(draft, err);
}

struct rankfs_node *node_at(struct rankfs *fs, const char *path, enum wait_mode mode,
                            struct error *err)
{
    struct location *location = location_find(fs, path, mode, err);
    struct draft_node draft = {.fields.fs = fs, .path = path, .location = &location};
    struct rankfs_node *node = location ? node_of(&draft, err) : NULL;
    location_free(location);
    return node;
}
