#include "base/listing.h"

#include "base/array.h"
#include "base/clock.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LONG_LISTING = 4096 /* names, which no longer fit the processor's caches */
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct listed *)a)->name, ((const struct listed *)b)->name);
}

/* Some filesystems give no types in their listings. */
static unsigned char look_up_type(const struct root *root, const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct stat st;
    const int result = path_join(path, folder, name) ? root_lstat(root, path, &st) : -ENAMETOOLONG;
    if (result < 0)
        return result == -EDEADLK ? DT_DIR : DT_REG;
    return (unsigned char)IFTODT(st.st_mode);
}

static int read_names(struct listing *listing, DIR *dir, const struct root *root, const char *real,
                      struct error *err)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(dir);
        if (!entry)
            return errno ? FAIL_ERRNO(err, "cannot list %s", real[0] ? real : root->path) : 0;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        struct listed item = {arena_copy(&listing->arena, str_of(entry->d_name)), entry->d_ino,
                              entry->d_type};
        if (item.type == DT_UNKNOWN)
            item.type = look_up_type(root, real, entry->d_name);
        if (!item.name || !ARRAY_PUSH(listing, item))
            return FAIL_MEMORY(err);
    }
}

/* Every format walks over the names. That is much faster if they lie in memory in their order. */
static int lay_out_in_order(struct listing *listing, struct error *err)
{
    struct arena scattered = listing->arena;
    listing->arena = (struct arena){0};
    size_t kept = 0;
    for (struct listed *item = listing->items; kept < listing->count; item++, kept++)
        if (!(item->name = arena_copy(&listing->arena, str_of(item->name))))
            break;
    arena_release(&scattered);
    const bool whole = kept == listing->count;
    listing->count = kept;
    return whole ? 0 : FAIL_MEMORY(err);
}

int listing_read(struct listing *listing, const struct root *root, const char *real,
                 struct error *err)
{
    const int fd = root_open(root, real, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return error_code(error_set_errno(err, -fd, "%s", real[0] ? real : root->path));
    struct stat st;
    DIR *dir = fstat(fd, &st) == 0 ? fdopendir(fd) : NULL;
    if (!dir) {
        const int result = FAIL_ERRNO(err, "%s", real[0] ? real : root->path);
        close(fd);
        return result;
    }
    listing->changed = timespec_ns(st.st_ctim);
    const int result = read_names(listing, dir, root, real, err);
    closedir(dir);
    listing_sort(listing);
    return result == 0 && listing->count >= LONG_LISTING ? lay_out_in_order(listing, err) : result;
}

void listing_sort(struct listing *listing)
{
    array_sort(listing->items, listing->count, sizeof *listing->items, compare_names);
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (kept == 0 || compare_names(&listing->items[kept - 1], &listing->items[i]) != 0)
            listing->items[kept++] = listing->items[i];
    listing->count = kept;
}

size_t listing_seek(const struct listing *listing, const char *name)
{
    size_t at;
    BISECT(at, listing->count, strcmp(listing->items[at].name, name) < 0);
    assert(at + 1 >= listing->count ||
           compare_names(&listing->items[at], &listing->items[at + 1]) < 0);
    return at;
}

const struct listed *listing_find(const struct listing *listing, const char *name)
{
    const size_t at = listing_seek(listing, name);
    const bool found = at < listing->count && strcmp(listing->items[at].name, name) == 0;
    return found ? &listing->items[at] : NULL;
}

size_t listing_cost(const struct listing *listing)
{
    return listing->capacity * sizeof *listing->items + listing->arena.cost;
}

void listing_release(struct listing *listing)
{
    free(listing->items);
    arena_release(&listing->arena);
    *listing = (struct listing){0};
}
