/* Sorts workers by the place at which they stopped. The caller says what makes two places one. */
#ifndef RANKFS_ANALYSIS_HANGS_PLACES_H
#define RANKFS_ANALYSIS_HANGS_PLACES_H

#include "base/map.h"
#include "base/ranges.h"
#include "run/worker.h"

struct shared_place {
    size_t first; /* the caller's index of the first worker there */
    struct ranges ranks, threads;
    size_t count;
    unsigned marks; /* the caller's own */
};

/* A zeroed one is empty. */
struct places {
    struct shared_place *items;
    size_t count, capacity;
    struct map indexes; /* private */
};

/* Adds a worker to the place that `key` stands for. Returns that until the next call, or NULL. */
struct shared_place *places_add(struct places *places, uint64_t key, struct worker worker,
                                size_t index);

/* The smallest sets first, since the odd ones out are what a reader looks for. Add none after it.
 */
void places_sort(struct places *places);

void places_release(struct places *places);

#endif
