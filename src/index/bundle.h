/*
 * One cache file with an entry for each of a run's inputs, so that each can be reused alone. An
 * entry begins with its paged arrays, if it has any. Their pages are the file's body.
 */
#ifndef RANKFS_INDEX_BUNDLE_H
#define RANKFS_INDEX_BUNDLE_H

#include "index/cache_draft.h"

/* A zeroed one is empty. Once loaded, it may be read by many threads. */
struct bundle {
    struct buf record;
    struct map entries;     /* from a key to where its entry is in the record */
    struct held_file *file; /* for paged_unpack */
};

/* False, with the bundle left empty, if the cache has nothing usable. */
bool bundle_load(struct bundle *bundle, struct cache *cache, uint64_t slot, uint64_t version);

/* A reader that has already failed, if there is no such entry. */
struct unpacker bundle_find(const struct bundle *bundle, uint64_t key);

/* The same, and the bundle no longer has the entry. Not thread-safe. */
struct unpacker bundle_take(struct bundle *bundle, uint64_t key);

void bundle_release(struct bundle *bundle);

/* A bundle in the making. Arrays may spill into the draft from any thread. */
struct bundle_writer {
    struct cache_draft draft;
    struct buf record;
    uint64_t slot, version;
};

/* While passes are shared (index/share.h), it becomes this process's share of that slot. */
void bundle_writer_init(struct bundle_writer *writer, struct env *env, uint64_t slot,
                        uint64_t version);
void bundle_writer_release(struct bundle_writer *writer);

/* Pack each entry into the record between these two calls. */
size_t bundle_begin_entry(struct bundle_writer *writer, uint64_t key, size_t array_count);
void bundle_end_entry(struct bundle_writer *writer, size_t begun);

/* These take entries out of `from`: one, if it is there, or all. A damaged one is left out. */
void bundle_move_entry(struct bundle_writer *writer, struct bundle *from, uint64_t key);
void bundle_move_all(struct bundle_writer *writer, struct bundle *from);

/* Leaves it in the cache. This fails only while passes are shared, and then always. */
int bundle_store(struct bundle_writer *writer, struct error *err);

#endif
