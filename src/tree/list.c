#include "tree/list.h"

#include "base/clock.h"
#include "base/hash.h"
#include "layout/entries.h"
#include "tree/node.h"

#include <stdlib.h>

struct lister {
    struct rankfs *fs;
    const char *path;
    const struct location *location;
    struct listing *listing;
};

/* Adds a name with the id of a folder, and gives its path. NULL if memory is out. */
static struct listed *add(const struct lister *lister, struct str name, unsigned char type,
                          char path[static PATH_MAX])
{
    struct listing *listing = lister->listing;
    struct listed item = {arena_copy(&listing->arena, name), 0, type};
    if (!item.name)
        return NULL;
    if (!path_join(path, lister->path, item.name))
        path_join(path, "", item.name); /* it cannot be looked up, so any id will do */
    item.inode = id_of_folder(path);
    return ARRAY_PUSH(listing, item) ? &listing->items[listing->count - 1] : NULL;
}

static int list_mirror(const struct lister *lister, struct error *err)
{
    const struct directory *dir = directory_get_exact(lister->fs, lister->path, err);
    if (!dir)
        return error_code(err);
    const struct listing *real = &dir->finder.listing;
    const size_t merged_at = dir->lists_merged ? listing_seek(real, dir->merged) : SIZE_MAX;
    char path[PATH_MAX];
    bool enough = ARRAY_RESERVE(lister->listing, real->count + 1);
    for (size_t i = 0; enough && i <= real->count; i++) {
        if (i == merged_at)
            enough = add(lister, str_of(dir->merged), DT_DIR, path) != NULL;
        if (i == real->count || !enough)
            break;
        struct listed *item = add(lister, str_of(real->items[i].name), real->items[i].type, path);
        enough = item != NULL;
        if (item && item->type != DT_DIR)
            item->inode = id_of_mirrored(path, real->items[i].inode);
        else if (item && root_is_own_mount(&lister->fs->env.files.root, path))
            lister->listing->count--;
    }
    memo_put(dir);
    return enough ? 0 : FAIL_MEMORY(err);
}

static int add_child(void *arg, const struct child *child, struct error *err)
{
    const struct lister *lister = arg;
    char path[PATH_MAX];
    struct listed *item = add(lister, child->name, child->folder ? DT_DIR : DT_REG, path);
    if (!item)
        return FAIL_MEMORY(err);
    if (child->folder)
        return 0;
    /* As a lookup would go on from here. */
    struct location below = *lister->location;
    char name[PATH_MAX];
    path_join(name, below.prefix, item->name);
    below.names_hash = hash_text(below.names_hash, name);
    if (child->entry && below.kind != AT_PARTWAY &&
        entry_depends(child->entry, &below.place, &below.dependencies, err) < 0)
        return error_code(err);
    below.kind = child->entry ? AT_FILE : AT_README;
    item->inode = id_of_merged(path, merged_key(&below));
    return 0;
}

static int add_shown_folders(const struct lister *lister, struct error *err)
{
    struct rankfs *fs = lister->fs;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    char path[PATH_MAX];
    bool enough = true;
    pthread_mutex_lock(&fs->lock);
    for (size_t i = 0; enough && i < MOST_SHOWN_SELECTORS; i++) {
        if (fs->shown_selectors[i].until < now)
            continue;
        struct str name = str_of(fs->shown_selectors[i].path);
        if (str_take(&name, lister->path) && str_take(&name, "/") && !str_find(name, "/"))
            enough = add(lister, name, DT_DIR, path) != NULL;
    }
    pthread_mutex_unlock(&fs->lock);
    return enough ? 0 : FAIL_MEMORY(err);
}

void tree_show_unlisted(struct rankfs *fs, const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        return;
    pthread_mutex_lock(&fs->lock);
    const size_t at = fs->shown_count++ % MOST_SHOWN_SELECTORS;
    free(fs->shown_selectors[at].path);
    fs->shown_selectors[at].path = copy;
    fs->shown_selectors[at].until = clock_ns(CLOCK_MONOTONIC) + SECOND;
    pthread_mutex_unlock(&fs->lock);
}

int tree_list(struct rankfs *fs, const char *path, bool quick, struct listing *listing,
              struct error *err)
{
    struct location *location = location_find(fs, path, MAY_WAIT, err);
    if (!location)
        return error_code(err);
    struct lister lister = {fs, path, location, listing};
    int result;
    if (location->kind == IN_MIRROR) {
        result = list_mirror(&lister, err);
    } else {
        result = location_children(location, quick, add_child, &lister, err);
    }
    const size_t listed = listing->count;
    if (result == 0)
        result = add_shown_folders(&lister, err);
    if (location->kind != IN_MIRROR || listing->count > listed)
        listing_sort(listing);
    location_free(location);
    return result;
}
