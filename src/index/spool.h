/*
 * Streams for inputs that cannot be read in place, because they are compressed, unsorted or
 * interleaved: their records are written once into one file of the cache.
 *
 * A format fills in a recipe and calls spool_get. That finds the spool in the cache or has the
 * recipe write it, and either way has the recipe read its metadata: whatever else the format keeps
 * with the streams, such as names, workers and problems. So a fresh spool and a cached one take
 * the same path. A recipe has its own slot and version, and need not cover a whole run. Where each
 * input can be rewritten alone, use index/parts.h instead.
 */
#ifndef RANKFS_INDEX_SPOOL_H
#define RANKFS_INDEX_SPOOL_H

#include "index/stream.h"

struct spool;

struct spool_recipe {
    uint64_t slot, version; /* as in index/cache.h: which file, and what it is made from */
    void *arg;
    /* Writes the streams, each through a spool_writer, and appends any metadata. */
    int (*write)(void *arg, struct spool *spool, struct buf *metadata, struct error *err);
    /* Optional. False if cached streams cannot be what `write` made; they are then written anew. */
    bool (*fits)(void *arg, const struct streams *streams);
    /*
     * Optional. Takes the metadata apart. A checksum proves only that some process wrote it, so
     * check every count and index, and set `failed` if one is wrong or memory is out.
     */
    void (*read)(void *arg, const struct streams *streams, struct unpacker *metadata);
    bool shared; /* `write` does only this process's share (index/share.h), and has no metadata */
};

/*
 * Fills the empty `streams`. They are the only holders of the spool's descriptor, and so of its
 * disk space once the cache has dropped it. Release them even on failure.
 */
int spool_get(struct streams *streams, struct env *env, const struct spool_recipe *recipe,
              struct error *err);

/*
 * Begins a stream. Thread-safe, though each writer is for one thread at a time. The streams end up
 * in the order of `place`, which must differ between them and may have gaps.
 */
struct spool_writer *spool_writer(struct spool *spool, uint64_t place, struct error *err);

/* Appends a record. Its key becomes the larger of `time` and the last key. */
int spool_add(struct spool_writer *writer, int64_t time, struct str record, struct error *err);

/* The same without a copy: write at most `size` bytes to the room, then commit what was written. */
char *spool_room(struct spool_writer *writer, size_t size, struct error *err);
int spool_commit(struct spool_writer *writer, int64_t time, size_t size, struct error *err);

/* Appends a whole span. The caller sets its keys, state and count. It may be empty. */
int spool_add_span(struct spool_writer *writer, struct span span, struct str bytes,
                   struct error *err);

/* Fills an empty stream with a copy of another, with its summary. `reader` needs only its env. */
int spool_add_stream(struct spool_writer *writer, const struct stream *stream,
                     struct span_reader *reader, struct error *err);

/* The stream's summary, whose `own` part the caller may set. */
struct scan *spool_scan(struct spool_writer *writer);

/* Writes what is buffered and frees the buffer: for a stream that is done while others go on. */
int spool_flush(struct spool_writer *writer, struct error *err);

#endif
