/*
 * The steps of spool_get, for src/index/ alone.
 *
 * A spool is a file of the cache. Its body has the spans' bytes in the order in which they were
 * written, so the streams are interleaved, and between them the pages of the streams' spans. Its
 * record has the metadata, and describes each stream.
 */
#ifndef RANKFS_INDEX_SPOOL_FILE_H
#define RANKFS_INDEX_SPOOL_FILE_H

#include "index/spool.h"

/* The version in the cache, which also covers the options that shape spans. */
uint64_t spool_version(const struct env *env, uint64_t version);

/* Fills the empty `streams` and `metadata`, if the cache has this version. */
bool spool_load(struct streams *streams, struct env *env, uint64_t slot, uint64_t version,
                struct buf *metadata);

struct spool *spool_new(struct env *env, uint64_t slot, struct error *err);
void spool_free(struct spool *spool); /* with its writers; accepts NULL */

/* Adds a copy of a stream. `reader` needs only its env. */
int spool_copy(struct spool *spool, uint64_t place, const struct stream *stream,
               struct span_reader *reader, struct error *err);

/* Appends each writer's place as a uint64_t, in the order that their streams will have. */
void spool_pack_places(struct spool *spool, struct buf *out);

/* Fills the empty `streams`, and leaves the file in the cache. */
int spool_finish(struct spool *spool, uint64_t version, const struct buf *metadata,
                 struct streams *streams, struct error *err);

#endif
