#include "base/map.h"

#include <stdlib.h>
#include <string.h>

static size_t home_of(const struct map *map, uint64_t key)
{
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    return (size_t)(key ^ key >> 32) & (map->capacity - 1);
}

/* The slot that holds `key`, or the free one where it belongs. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].used && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
    struct map_slot *slot = map->count ? probe(map, key) : NULL;
    return slot && slot->used ? &slot->value : NULL;
}

void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->capacity)
        __builtin_prefetch(&map->slots[home_of(map, key)]);
}

static bool grow(struct map *map)
{
    struct map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 8};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].used)
            *probe(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

uint64_t *map_put(struct map *map, uint64_t key)
{
    if (map->count >= map->capacity / 4 * 3 && !grow(map))
        return NULL;
    struct map_slot *slot = probe(map, key);
    if (!slot->used) {
        *slot = (struct map_slot){.key = key, .used = true};
        map->count++;
    }
    return &slot->value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    /* Entries behind the hole move up, so that no probe stops short of them. */
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].used = false;
    map->count--;
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void map_release(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
