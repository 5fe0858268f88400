#include "analysis/hangs/places.h"

#include <stdlib.h>

struct shared_place *places_add(struct places *places, uint64_t key, struct worker worker,
                                size_t index)
{
    uint64_t *at = map_put(&places->indexes, key);
    if (!at || (!*at && !ARRAY_PUSH(places, (struct shared_place){index})))
        return NULL;
    *at = *at ? *at : places->count;
    struct shared_place *place = &places->items[*at - 1];
    place->count++;
    const bool fits =
        ranges_add(&place->ranks, worker.rank, worker.rank) &&
        (worker.thread == NO_THREAD || ranges_add(&place->threads, worker.thread, worker.thread));
    return fits ? place : NULL;
}

static int by_size(const void *left, const void *right)
{
    const struct shared_place *a = left, *b = right;
    return a->count != b->count ? COMPARE(a->count, b->count) : COMPARE(a->first, b->first);
}

void places_sort(struct places *places)
{
    array_sort(places->items, places->count, sizeof *places->items, by_size);
}

void places_release(struct places *places)
{
    for (size_t i = 0; i < places->count; i++) {
        ranges_release(&places->items[i].ranks);
        ranges_release(&places->items[i].threads);
    }
    free(places->items);
    map_release(&places->indexes);
}
