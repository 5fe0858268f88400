/* The names in one directory. */
#ifndef RANKFS_BASE_LISTING_H
#define RANKFS_BASE_LISTING_H

#include "base/arena.h"
#include "base/root.h"

#include <dirent.h>

struct listed {
    const char *name;
    uint64_t inode;
    unsigned char type; /* DT_REG, DT_DIR, DT_LNK, ...; never DT_UNKNOWN */
};

/* A zeroed one is empty. */
struct listing {
    struct listed *items; /* in bytewise order, without "." and ".." */
    size_t count, capacity;
    int64_t changed; /* the directory's ctime */
    struct arena arena;
};

int listing_read(struct listing *listing, const struct root *root, const char *real,
                 struct error *err);

/* For a listing made by hand: puts it in order, and keeps each name once. */
void listing_sort(struct listing *listing);

/* The index of the first name that is not before `name`: where names with that prefix start. */
size_t listing_seek(const struct listing *listing, const char *name);
const struct listed *listing_find(const struct listing *listing, const char *name);

size_t listing_cost(const struct listing *listing);
void listing_release(struct listing *listing);

#endif
