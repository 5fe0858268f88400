/*
 * A file of the cache while its body is being written, by any number of threads. What has been
 * written can be read at once, also if the cache proves full and the file moves to $TMPDIR.
 */
#ifndef RANKFS_INDEX_CACHE_DRAFT_H
#define RANKFS_INDEX_CACHE_DRAFT_H

#include "index/cache.h"

struct cache_draft {
    struct env *env;
    uint64_t slot;
    atomic_size_t resident; /* bytes of arrays that stay in the record; see index/paged.h */
    atomic_bool failed;     /* there is no disk space for more */

    /* Private: */
    pthread_mutex_t lock; /* guards all below */
    struct temp_file temp;
    struct held_file *file; /* NULL until it is needed */
    uint64_t reserved, written;
};

/* This makes no file yet. */
void cache_draft_init(struct cache_draft *draft, struct env *env, uint64_t slot);
/* Discards the file, unless it was published. Those who share it can go on reading it. */
void cache_draft_release(struct cache_draft *draft);

/* The file, which is made if need be; or NULL. It is borrowed; see cache_share. */
struct held_file *cache_draft_file(struct cache_draft *draft, struct error *err);

/* Where the caller may write `size` bytes. */
uint64_t cache_draft_reserve(struct cache_draft *draft, uint64_t size);
/* Only after cache_draft_file has succeeded. */
int cache_draft_write(struct cache_draft *draft, struct str bytes, uint64_t offset,
                      struct error *err);

/* As cache_publish. No other thread may use the draft any more. */
void cache_draft_publish(struct cache_draft *draft, uint64_t version, const struct buf *record);

#endif
