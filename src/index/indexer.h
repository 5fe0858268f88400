/*
 * Cuts one input into spans, one at a time, and appends them to its stream. Not thread-safe.
 *
 *     struct indexer indexer = {env, scanner, stream, writer};
 *     result = indexer_begin(&indexer, input, err);
 *     while (result >= 0 && (result = indexer_next(&indexer, &span, err)) > 0)
 *         use(indexer_behind(&indexer, span.length));
 *     indexer_release(&indexer);
 */
#ifndef RANKFS_INDEX_INDEXER_H
#define RANKFS_INDEX_INDEXER_H

#include "index/bundle.h"
#include "index/index.h"

struct indexer {
    struct env *env;
    const struct scanner *scanner;
    struct stream *stream;
    struct bundle_writer *writer; /* where the stream spills; with NULL it stays in memory */

    /* indexer_begin sets these, and the caller may change them between two spans: */
    size_t read_size; /* the least that is read at once */
    size_t longest;   /* the stream ends before a record that does not fit into so many bytes */
    size_t kept;      /* how many of the bytes that are already in spans must stay in memory */

    struct scan resume;        /* the stream's summary as it was before its last span */
    struct scan_window window; /* what has been read and is in no span yet */

    /* Private: */
    uint64_t end;
    struct buf memory;
};

/* It will go on behind the spans that the stream has. */
int indexer_begin(struct indexer *indexer, const struct run_input *input, struct error *err);

/* 1 with the span that it has appended, or 0 if there is no further one. */
int indexer_next(struct indexer *indexer, struct span *span, struct error *err);

/* True if the next span can probably be made without reading. */
bool indexer_has_next_span(const struct indexer *indexer);

/* True if no byte is left to read. The window may still have some that make no record. */
static inline bool indexer_has_read_all(const struct indexer *indexer)
{
    return indexer->window.offset + indexer->window.bytes.size >= indexer->end;
}

/* The last `size` bytes of the spans: at most the last span and `kept` before it. */
static inline char *indexer_behind(const struct indexer *indexer, size_t size)
{
    return indexer->memory.data + (indexer->memory.size - indexer->window.bytes.size - size);
}

void indexer_release(struct indexer *indexer);

#endif
