#include "fuse/dirents.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/root.h"

#include <stdatomic.h>
#include <stdlib.h>

struct dirent_item {
    off_t offset;
    uint64_t id;
    const char *name;
    mode_t type;
};

struct dirents {
    atomic_size_t users;
    ARRAY(struct dirent_item) entries;
    struct arena names;
};

enum {
    OFFSET_BITS = 62,
    DOT_OFFSET = 1,
    DOT_DOT_OFFSET,
    FIRST_OFFSET
};

static int add_at(struct dirents *dirents, off_t offset, const char *name, uint64_t id, mode_t type)
{
    const struct dirent_item item = {offset, id, arena_copy(&dirents->names, str_of(name)), type};
    return item.name && ARRAY_PUSH(&dirents->entries, item) ? 0 : -ENOMEM;
}

int dirents_add(struct dirents *dirents, const char *name, uint64_t id, mode_t type)
{
    const off_t hash = (off_t)(hash_text(0, name) >> (64 - OFFSET_BITS));
    const off_t offset = strcmp(name, ".") == 0    ? DOT_OFFSET
                         : strcmp(name, "..") == 0 ? DOT_DOT_OFFSET
                                                   : MAX(hash, FIRST_OFFSET + 1);
    return add_at(dirents, offset, name, id, type);
}

int dirents_add_first(struct dirents *dirents, const char *name, uint64_t id)
{
    return add_at(dirents, FIRST_OFFSET, name, id, S_IFDIR);
}

static int add_entry(void *arg, const char *name, uint64_t id, mode_t type)
{
    return dirents_add(arg, name, id, type);
}

/* Hashes spread evenly, so one bucket pass leaves each entry a step or two from its place. */
bool dirents_sort(struct dirents *dirents)
{
    const size_t count = dirents->entries.count;
    const unsigned shift = OFFSET_BITS - (64 - (unsigned)__builtin_clzll(count | 1));
    const struct dirent_item *items = dirents->entries.items;
    struct dirent_item *sorted = array_new(count, sizeof *sorted);
    size_t *starts = array_new(2 * count + 2, sizeof *starts);
    if (!sorted || !starts) {
        free(sorted);
        free(starts);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        starts[(items[i].offset >> shift) + 1]++;
    for (size_t i = 1; i < 2 * count + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[items[i].offset >> shift]++] = items[i];
    for (size_t i = 1; i < count; i++) {
        const struct dirent_item item = sorted[i];
        size_t at = i;
        for (; at && sorted[at - 1].offset > item.offset; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = item;
    }
    free(starts);
    free(dirents->entries.items);
    dirents->entries.items = sorted;
    dirents->entries.capacity = count;
    return true;
}

static int add_dots(struct dirents *dirents, struct rankfs *fs, struct rankfs_node *folder,
                    struct rankfs_error *err)
{
    char above[PATH_MAX];
    const char *path = rankfs_node_path(folder);
    path_join(above, path, "");
    above[path_base(path) - path] = '\0';
    struct rankfs_node *parent = rankfs_lookup(fs, above, err);
    if (!parent)
        return -err->code;
    const bool added = add_entry(dirents, ".", rankfs_node_id(folder), S_IFDIR) == 0 &&
                       add_entry(dirents, "..", rankfs_node_id(parent), S_IFDIR) == 0;
    rankfs_node_release(parent);
    return added ? 0 : -ENOMEM;
}

static void destroy(struct dirents *dirents)
{
    free(dirents->entries.items);
    arena_release(&dirents->names);
    free(dirents);
}

struct dirents *dirents_new(void)
{
    struct dirents *dirents = calloc(1, sizeof *dirents);
    if (dirents)
        dirents->users = 1;
    return dirents;
}

struct dirents *dirents_read(struct rankfs *fs, struct rankfs_node *folder,
                             struct rankfs_error *err)
{
    *err = (struct rankfs_error){ENOMEM, "out of memory"};
    struct dirents *dirents = dirents_new();
    if (!dirents)
        return NULL;
    if (add_dots(dirents, fs, folder, err) == 0 &&
        rankfs_node_list(folder, add_entry, dirents, err) == 0 && dirents_sort(dirents))
        return dirents;
    destroy(dirents);
    return NULL;
}

struct dirents *dirents_hold(struct dirents *dirents)
{
    dirents->users++;
    return dirents;
}

void dirents_put(struct dirents *dirents)
{
    if (dirents && --dirents->users == 0)
        destroy(dirents);
}

void dirents_reply(const struct dirents *dirents, fuse_req_t request, size_t size, off_t offset)
{
    size_t at;
    BISECT(at, dirents->entries.count, dirents->entries.items[at].offset <= offset);
    char *reply = malloc(size + 1);
    if (!reply) {
        fuse_reply_err(request, ENOMEM);
        return;
    }
    size_t used = 0;
    for (struct stat st = {0}; at < dirents->entries.count; at++) {
        const struct dirent_item *item = &dirents->entries.items[at];
        st.st_ino = item->id;
        st.st_mode = item->type;
        const size_t needed =
            fuse_add_direntry(request, reply + used, size - used, item->name, &st, item->offset);
        if (needed > size - used)
            break;
        used += needed;
    }
    fuse_reply_buf(request, reply, used);
    free(reply);
}
