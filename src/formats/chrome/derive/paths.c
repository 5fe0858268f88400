#include "formats/chrome/derive/paths.h"

#include <stdlib.h>

uint32_t paths_extend(struct paths *paths, uint32_t parent, uint32_t name)
{
    uint64_t *child = map_put(&paths->children, (uint64_t)parent << 32 | name);
    const struct path path = {parent, name, path_at(paths, parent).depth + 1};
    if (child && !*child && ARRAY_PUSH(&paths->all, path))
        *child = paths->all.count;
    paths->failed |= !child || !*child;
    return child && *child ? (uint32_t)*child : parent;
}

void paths_release(struct paths *paths)
{
    free(paths->all.items);
    map_release(&paths->children);
}
