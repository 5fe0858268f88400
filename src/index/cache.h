/*
 * The cache on disk: a flat directory of files that can be thrown away at any time. Thread-safe,
 * and safe to share between processes, since a file is written under another name and renamed.
 *
 * A `slot` names a file. A `version` says what it was made from: storing a new version replaces
 * the old. A file is a body, which may be empty and which its owner checks, then a record, which
 * is checked here, then a trailer. One that is damaged, or of another format, counts as absent.
 *
 * The cache never fails a request. Without room or permission it warns once and keeps nothing.
 */
#ifndef RANKFS_INDEX_CACHE_H
#define RANKFS_INDEX_CACHE_H

#include "run/env.h"

#include <sys/queue.h>

/* Raise this with any change to what is stored, or to the bytes of any merged file. */
#define CACHE_FORMAT 3

/* `env` is for warnings, and may be NULL. NULL only if memory is out. */
struct cache *cache_open(const struct options *options, struct env *env);
void cache_close(struct cache *cache);

/* Fills the empty `record` and returns true, if the slot holds this version. */
bool cache_load(struct cache *cache, uint64_t slot, uint64_t version, struct buf *record);
/* Does nothing if `record` has failed. */
void cache_store(struct cache *cache, uint64_t slot, uint64_t version, const struct buf *record);
void cache_remove(struct cache *cache, uint64_t slot);

/*
 * Removes a file that has proved wrong although its checksum holds, and starts a new epoch, in this
 * process and in later ones. Versions include the epoch, so all that came of that file is dropped.
 */
void cache_invalidate(struct cache *cache, uint64_t slot);
uint64_t cache_epoch(const struct cache *cache);

/* While this is on, nothing is found in the cache, so that all inputs are read again. */
void cache_bypass(struct cache *cache, bool on);

/* A file being written. Write its body to `fd`, which stays the caller's to close. It is then
 * either published or discarded. */
struct temp_file {
    int fd;
    char name[32]; /* empty if it is an unlinked file in $TMPDIR */
};

/* In the cache if it can be written to, else in $TMPDIR. */
int cache_create_temp(struct cache *cache, struct temp_file *temp, struct error *err);
/* After a failed write: carries the first `size` bytes over to $TMPDIR, under the same `fd`. */
int cache_move_to_tmpdir(struct cache *cache, struct temp_file *temp, uint64_t size,
                         struct error *err);
/* Adds the record and the trailer, and renames the file into its slot if there is room for it. */
void cache_publish(struct cache *cache, struct temp_file *temp, uint64_t slot, uint64_t version,
                   uint64_t body_size, const struct buf *record);
void cache_discard(struct cache *cache, struct temp_file *temp);

/*
 * A file of the cache that is kept open to be read. Once it is replaced or removed, it still takes
 * disk space, and still counts against cache_max.
 */
struct held_file {
    int fd;
    uint64_t serial;          /* differs for all files that this process ever holds */
    struct page_cache *pages; /* borrowed; see index/page_cache.h */
    uint64_t body_size;       /* if it was loaded */
    size_t cost;              /* for a memo: such that idle files cannot use up the descriptors */
    atomic_size_t holders;
    int64_t made;           /* roughly when it was written */
    struct held_file *next; /* for the use of one holder */

    /* Private: */
    struct cache *cache;
    uint64_t slot;
    atomic_bool damaged;
    LIST_ENTRY(held_file) link;
    uint64_t size; /* 0 if the cache had no room for it in the first place */
};

/* As cache_load, for a file with a body. NULL if there is none, or memory is out. */
struct held_file *cache_load_held(struct cache *cache, uint64_t slot, uint64_t version,
                                  struct buf *record);
/* Takes over `fd`, also on failure. NULL if memory is out. All are let go before cache_close. */
struct held_file *cache_hold(struct cache *cache, int fd, uint64_t slot);
/* One more holder, and one fewer. Both accept NULL. */
struct held_file *cache_share(struct held_file *file);
void cache_let_go(struct held_file *file);
/* For a file that was held before it was published. */
void cache_recount(struct held_file *file);
/* cache_invalidate, the first time that this is called for the file. */
void cache_report_damage(struct held_file *file);

/* True if the files that are held, but no longer in the cache, take over half of cache_max. */
bool cache_is_overheld(struct cache *cache);

/* A log is a file with no trailer, which grows. A daemon's logs keep to 1/16 of cache_max. */
#define CACHE_LOG_SHARE 16

/* A descriptor that appends to the slot's log; or -1. */
int cache_open_log(struct cache *cache, uint64_t slot, bool create);
/* True if the slot's file is still the one behind `fd`. */
bool cache_has_log(struct cache *cache, int fd, uint64_t slot);
/* Moves it to the slot `older`, if so. */
void cache_retire_log(struct cache *cache, int fd, uint64_t slot, uint64_t older);

struct cache_usage {
    const char *path; /* borrowed from the cache */
    uint64_t files, bytes, most_bytes;
};

/* Removes the files that were used longest ago, until at most `most_bytes` are left. */
int cache_trim(struct cache *cache, uint64_t most_bytes, struct cache_usage *left,
               struct error *err);

#endif
