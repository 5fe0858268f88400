/* What cache.c and cache_trim.c share. */
#ifndef RANKFS_INDEX_CACHE_STATE_H
#define RANKFS_INDEX_CACHE_STATE_H

#include "index/cache.h"

struct cache {
    struct env *env;
    char path[PATH_MAX];
    int fd;         /* of the directory, or -1 */
    int open_error; /* why not */
    mode_t mode;
    uint64_t most_bytes;
    atomic_uint_fast64_t temp_count;
    atomic_uint_fast64_t counted, added; /* bytes at the last count, and our own since */
    atomic_int_fast64_t counted_at;
    atomic_uint_fast64_t epoch;
    atomic_bool warned, bypassed;
    struct page_cache *pages;
    atomic_uint_fast64_t held_count;
    pthread_mutex_t held_lock;
    LIST_HEAD(, held_file) held;
};

/* Of a file in the directory. */
struct cache_name {
    char text[32];
};

/* cache_max, less the share of the logs, which grow between counts. */
uint64_t cache_room_for_files(const struct cache *cache);

/* Call it after a file of `added` bytes was published. It trims the cache when that is due. */
void cache_keep_within_limit(struct cache *cache, uint64_t added);

#endif
