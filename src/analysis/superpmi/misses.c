#include "analysis/superpmi/misses.h"

#include <stdlib.h>

int spmi_misses_add(struct spmi_misses *misses, const struct spmi_record *record, struct error *err)
{
    const uint32_t id = strtab_add(&misses->names, spmi_missing_map(record->text));
    if (id == STRTAB_NONE ||
        (id == misses->maps.count &&
         !ARRAY_PUSH(&misses->maps, (struct spmi_map){strtab_get(&misses->names, id), id})))
        return FAIL_MEMORY(err);
    struct spmi_map *map = &misses->maps.items[id];
    misses->count++;
    map->count++;
    map->methods += record->head.context == SPMI_NO_CONTEXT;
    return ARRAY_PUSH(&map->contexts, record->head.context) ? 0 : FAIL_MEMORY(err);
}

static int compare_maps(const void *left, const void *right)
{
    const struct spmi_map *a = left, *b = right;
    return a->methods != b->methods ? COMPARE(b->methods, a->methods)
                                    : COMPARE(a->serial, b->serial);
}

int spmi_misses_finish(struct spmi_misses *misses, struct error *err)
{
    for (size_t i = 0; i < misses->maps.count; i++) {
        struct spmi_map *map = &misses->maps.items[i];
        if (spmi_contexts_normalize(&map->contexts, err) < 0)
            return error_code(err);
        map->methods += map->contexts.count;
    }
    array_sort(misses->maps.items, misses->maps.count, sizeof(struct spmi_map), compare_maps);
    return 0;
}

size_t spmi_misses_cost(const struct spmi_misses *misses)
{
    return misses->maps.capacity * sizeof *misses->maps.items + strtab_cost(&misses->names) +
           misses->count * sizeof(uint32_t);
}

void spmi_misses_release(struct spmi_misses *misses)
{
    for (size_t i = 0; i < misses->maps.count; i++)
        free(misses->maps.items[i].contexts.items);
    free(misses->maps.items);
    strtab_release(&misses->names);
}
