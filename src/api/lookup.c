/* The public functions that lead from paths and ids to nodes. */
#include "api/error.h"
#include "tree/id_log.h"
#include "tree/lease.h"
#include "tree/list.h"

#include <stdlib.h>

enum {
    MOST_SEARCHED_FOLDERS = 20000
};

static void drop_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
}

/* Drops empty and "." parts, and lets ".." cancel the name before it. */
static int clean_path(char out[static PATH_MAX], const char *path, struct error *err)
{
    size_t size = 0;
    out[0] = '\0';
    for (struct str rest = str_of(path); rest.size;) {
        const struct str name = str_take_until(&rest, '/');
        if (str_is(name, "..")) {
            if (size == 0)
                return FAIL(err, ENOENT, "%s: leads out of the results directory", path);
            drop_last_name(out);
            size = strlen(out);
        } else if (name.size && !str_is(name, ".")) {
            if (name.size > NAME_MAX || size + 1 + name.size >= PATH_MAX)
                return FAIL(err, ENAMETOOLONG, "the path is too long");
            if (size)
                out[size++] = '/';
            memcpy(out + size, name.data, name.size);
            out[size += name.size] = '\0';
        }
    }
    return 0;
}

/* Replaces the first symlink on the way by where it leads. False if there is none in RESULTS. */
static bool follow_link(const struct root *root, char path[static PATH_MAX])
{
    char real[PATH_MAX];
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const bool link = root_readlink(root, path, real) == 0;
        const bool inside = link && root_resolve(root, path, real) == 0 && real[0] != '/';
        *slash = '/';
        if (link)
            return inside && path_join(real, real, slash + 1) && path_join(path, real, "");
    }
    return false;
}

/* For the first name in `path` that the mirror lacks, offers the nearest one that it has. */
static void suggest(struct rankfs *fs, const char *path, struct error *err)
{
    char folder[PATH_MAX] = "";
    for (struct str rest = str_of(path); rest.size;) {
        struct nearest nearest = {.typed = str_take_until(&rest, '/')};
        struct listing listing = {0};
        struct error ignored;
        if (tree_list(fs, folder, true, &listing, &ignored) == 0)
            for (size_t i = 0; i < listing.count; i++)
                nearest_offer(&nearest, str_of(listing.items[i].name));
        listing_release(&listing);
        if (nearest.best[0] && nearest.distance)
            error_set(err, ENOENT, "%s: there is no '%.*s' here; did you mean '%s'?", path,
                      STR_ARG(nearest.typed), nearest.best);
        struct stat st;
        if (!nearest.best[0] || nearest.distance || !path_join(folder, folder, nearest.best) ||
            root_lstat(&fs->env.files.root, folder, &st) < 0)
            return;
    }
}

/* Whoever is given a node may come back with nothing but its id. Accepts NULL. */
static struct rankfs_node *hand_out(struct rankfs_node *node)
{
    if (node)
        id_log_record(node->fs->id_log, node->id, node->path, &node->recorded);
    return node;
}

static struct rankfs_node *look_up(struct rankfs *fs, const char *path, uint64_t caller,
                                   enum wait_mode mode, struct error *err)
{
    char clean[PATH_MAX];
    if (clean_path(clean, path, err) < 0)
        return NULL;
    struct rankfs_node *node = node_at(fs, clean, mode, err);
    if (fs->id_log) /* the kernel follows symlinks, and reads no messages */
        return hand_out(node && node->location ? lease_version(node, caller) : node);

    char real[PATH_MAX];
    if (node && node->type == S_IFLNK && str_ends(str_of(path), "/") &&
        root_resolve(&fs->env.files.root, clean, real) == 0 && real[0] != '/') {
        memo_put(node);
        return node_at(fs, real, mode, err);
    }
    while (!node && (err->code == ELOOP || err->code == ENOTDIR) &&
           follow_link(&fs->env.files.root, clean))
        node = node_at(fs, clean, mode, err);
    if (!node && err->code == ENOENT && mode == MAY_WAIT)
        suggest(fs, clean, err);
    return node;
}

static struct rankfs_node *publish_lookup(struct rankfs *fs, const char *path, uint64_t caller,
                                          enum wait_mode mode, struct rankfs_error *err)
{
    struct error why;
    struct rankfs_node *node = look_up(fs, path, caller, mode, &why);
    if (!node)
        publish_error(&why, err);
    return node;
}

struct rankfs_node *rankfs_lookup_for(struct rankfs *fs, const char *path, uint64_t caller,
                                      struct rankfs_error *err)
{
    return publish_lookup(fs, path, caller, MAY_WAIT, err);
}

struct rankfs_node *rankfs_try_lookup(struct rankfs *fs, const char *path, uint64_t caller,
                                      struct rankfs_error *err)
{
    return publish_lookup(fs, path, caller, NO_WAIT, err);
}

struct rankfs_node *rankfs_lookup(struct rankfs *fs, const char *path, struct rankfs_error *err)
{
    return rankfs_lookup_for(fs, path, 0, err);
}

struct rankfs_node *rankfs_node_parent(struct rankfs_node *node, struct rankfs_error *err)
{
    if (node->nature == RANKFS_MERGED && node->type == S_IFDIR &&
        (strchr(path_base(node->path), '=') || str_starts(str_of(path_base(node->path)), "merged")))
        tree_show_unlisted(node->fs, node->path);
    char parent[PATH_MAX];
    path_join(parent, node->path, "");
    drop_last_name(parent);
    return rankfs_lookup(node->fs, parent, err);
}

/* For when the log of ids is lost: looks through the tree, nearest folders first. */
static bool search(struct rankfs *fs, uint64_t id, char path[static PATH_MAX])
{
    struct strtab folders = {0};
    bool found = false;
    strtab_add(&folders, STR(""));
    for (uint32_t i = 0; !found && i < strtab_count(&folders); i++) {
        const char *folder = strtab_get(&folders, i).data;
        struct listing listing = {0};
        struct error ignored;
        tree_list(fs, folder, true, &listing, &ignored);
        for (size_t j = 0; !found && j < listing.count; j++) {
            if (!path_join(path, folder, listing.items[j].name))
                continue;
            found = listing.items[j].inode == id;
            if (listing.items[j].type == DT_DIR && strtab_count(&folders) < MOST_SEARCHED_FOLDERS)
                strtab_add(&folders, str_of(path));
        }
        listing_release(&listing);
    }
    strtab_release(&folders);
    return found;
}

struct rankfs_node *rankfs_lookup_id(struct rankfs *fs, uint64_t id, struct rankfs_error *err)
{
    struct rankfs_node *node = node_find(fs, id);
    if (node)
        return hand_out(node);
    struct error why = {ESTALE};
    char recalled[PATH_MAX] = "", path[PATH_MAX];
    if ((id == id_of_folder("") || id_log_find(fs->id_log, id, recalled) ||
         search(fs, id, recalled)) &&
        clean_path(path, recalled, &why) == 0)
        node = node_at(fs, path, MAY_WAIT, &why);
    if (node && node->id == id)
        return hand_out(node);
    if (node || why.code == ESTALE || input_is_unreadable(&why))
        error_set(&why, ESTALE, "the file is gone, or has a newer version");
    memo_put(node);
    publish_error(&why, err);
    return NULL;
}
