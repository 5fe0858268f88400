/* Call paths as numbers, so that a kernel can keep that of its launch. Not thread-safe. */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_PATHS_H
#define RANKFS_FORMATS_CHROME_DERIVE_PATHS_H

#include "base/array.h"
#include "base/map.h"

#define EMPTY_PATH 0

struct path {
    uint32_t parent, name, depth;
};

/* A zeroed one has only EMPTY_PATH. */
struct paths {
    ARRAY(struct path) all; /* by number - 1 */
    struct map children;    /* from parent << 32 | name */
    bool failed;            /* memory ran out; sticky */
};

/* The path of a call within `parent`; or `parent` itself on failure. */
uint32_t paths_extend(struct paths *paths, uint32_t parent, uint32_t name);

static inline struct path path_at(const struct paths *paths, uint32_t path)
{
    return path == EMPTY_PATH ? (struct path){0} : paths->all.items[path - 1];
}

void paths_release(struct paths *paths);

#endif
