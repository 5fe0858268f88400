/* One cache file with an entry for each of a run's inputs, so that each can be reused alone. */
#ifndef RANKFS_INDEX_BUNDLE_H
#define RANKFS_INDEX_BUNDLE_H

#include "index/cache.h"

/* A zeroed one is empty. Once loaded, it may be read by many threads. */
struct bundle {
    struct buf record;
    struct map entries; /* from a key to where its entry is in the record */
};

/* Leaves the bundle empty if the cache has nothing usable. */
void bundle_load(struct bundle *bundle, struct cache *cache, uint64_t slot, uint64_t version);

/* A reader that has already failed, if there is no such entry. */
struct unpacker bundle_find(const struct bundle *bundle, uint64_t key);

/* The same, and the bundle no longer has the entry. Not thread-safe. */
struct unpacker bundle_take(struct bundle *bundle, uint64_t key);

void bundle_release(struct bundle *bundle);

/* To write one: pack each entry into `record` between these two calls, then cache_store it. */
size_t bundle_begin_entry(struct buf *record, uint64_t key);
void bundle_end_entry(struct buf *record, size_t begun);

#endif
