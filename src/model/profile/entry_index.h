/*
 * Finds an array's entries by id. Ids mostly arrive as 0, 1, 2, ..., so only an entry whose index
 * is not its id takes room in the map.
 */
#ifndef RANKFS_MODEL_PROFILE_ENTRY_INDEX_H
#define RANKFS_MODEL_PROFILE_ENTRY_INDEX_H

#include "base/map.h"

/*
 * For an entry that is not at the index `id`: its index, or `count` if the caller is to append it.
 * SIZE_MAX without memory. `key` is the id, with whatever else tells entries apart.
 */
static inline size_t entry_index(struct map *displaced, uint64_t key, size_t id, size_t count)
{
    uint64_t *at = id == count ? map_find(displaced, key) : map_put(displaced, key);
    if (!at)
        return id == count ? count : SIZE_MAX;
    if (!*at)
        *at = count + 1;
    return (size_t)*at - 1;
}

#endif
