/*
 * Streams for inputs that cannot be read in place, because they are compressed, unsorted or
 * interleaved: their records are written once into one file of the cache.
 *
 *     if (!spool_load(&streams, env, slot, version, &notes)) {
 *         spool = spool_new(env, slot, err);
 *         writer = spool_writer(spool, ...);  for each stream, in any thread
 *         spool_add(writer, ...);             for each record
 *         spool_finish(spool, version, &notes, &streams, err);
 *         spool_free(spool);
 *     }
 *
 * `notes` is whatever else the format wants kept with the streams: names, workers, problems.
 */
#ifndef RANKFS_INDEX_SPOOL_H
#define RANKFS_INDEX_SPOOL_H

#include "index/stream.h"

/*
 * Fills the empty `streams` and `notes`, if the cache has this version. A checksum proves only that
 * they are what some process wrote, so check every count and index in them before use.
 */
bool spool_load(struct streams *streams, struct env *env, uint64_t slot, uint64_t version,
                struct buf *notes);

/* For when those checks fail, or memory to unpack the notes. Removes the spool; always fails. */
int spool_refuse(struct env *env, uint64_t slot, struct error *err);

struct spool *spool_new(struct env *env, uint64_t slot, struct error *err);
void spool_free(struct spool *spool); /* with its writers; accepts NULL */

/*
 * Begins a stream. Thread-safe, though each writer is for one thread at a time. The streams end up
 * in the order of `place`, which must differ between them and may have gaps.
 */
struct spool_writer *spool_writer(struct spool *spool, uint64_t place, struct error *err);

/* Appends a record. Its key becomes the larger of `time` and the last key. */
int spool_add(struct spool_writer *writer, int64_t time, struct str record, struct error *err);

/* Appends a whole span. The caller sets its keys, state and count. It may be empty. */
int spool_add_span(struct spool_writer *writer, struct span span, struct str bytes,
                   struct error *err);

/* The stream's summary, whose `own` part the caller may set. */
struct scan *spool_scan(struct spool_writer *writer);

/* Writes what is buffered and frees the buffer: for a stream that is done while others go on. */
int spool_flush(struct spool_writer *writer, struct error *err);

/* Appends each writer's place as a uint64_t, in the order that their streams will have. */
void spool_pack_places(struct spool *spool, struct buf *out);

/* Fills the empty `streams`, and leaves the file in the cache. */
int spool_finish(struct spool *spool, uint64_t version, const struct buf *notes,
                 struct streams *streams, struct error *err);

#endif
