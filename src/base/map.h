/* A hash table from 64-bit keys to 64-bit values. Not thread-safe while it changes. */
#ifndef RANKFS_BASE_MAP_H
#define RANKFS_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key, value;
    bool used;
};

/* A zeroed one is empty. To visit all entries, walk the slots and skip those not used. */
struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* Both return where the value is, until the next change. */
uint64_t *map_find(const struct map *map, uint64_t key); /* NULL if absent */
uint64_t *map_put(struct map *map, uint64_t key);        /* a new value is 0; NULL without memory */

/* Has the processor fetch what a lookup of `key` will need. */
void map_prefetch(const struct map *map, uint64_t key);

void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map); /* keeps the memory */
void map_release(struct map *map);

#endif
