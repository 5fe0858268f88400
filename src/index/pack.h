/* One cache file with an entry for each of a run's inputs, so that each can be reused alone. */
#ifndef RANKFS_INDEX_PACK_H
#define RANKFS_INDEX_PACK_H

#include "index/cache.h"

/* A zeroed one is empty. Once loaded, it may be read by many threads. */
struct pack {
    struct buf record;
    struct map entries; /* from a key to where its entry is in the record */
};

/* Leaves the pack empty if the cache has nothing usable. */
void pack_load(struct pack *pack, struct cache *cache, uint64_t slot, uint64_t version);

/* A reader that has already failed, if there is no such entry. */
struct unpacker pack_find(const struct pack *pack, uint64_t key);

void pack_release(struct pack *pack);

/* To write one: pack each entry into `record` between these two calls, then cache_store it. */
size_t pack_begin_entry(struct buf *record, uint64_t key);
void pack_end_entry(struct buf *record, size_t begun);

#endif
