/*
 * Indexes inputs that can be read in place: cuts each into spans, in parallel, and keeps the
 * result in one file of the cache. A file that has grown costs only its new bytes. A stream
 * ends at the first large hole in its input (base/holes.h).
 */
#ifndef RANKFS_INDEX_INDEX_H
#define RANKFS_INDEX_INDEX_H

#include "index/item.h"
#include "index/stream.h"
#include "run/run.h"

struct scan_window {
    const struct run_input *input;
    struct str bytes; /* from the span's start; followed by SPAN_SLACK readable bytes */
    uint64_t offset;  /* of those bytes in the input */
    uint64_t seed;    /* for span_sample */
    size_t wanted;    /* about how long the span should be */
    bool last;        /* the input ends with these bytes */
    /* If not NULL, the scanner appends an item for each record, as long as there is memory. */
    struct item_list *items;
};

struct scanner {
    const char *name;
    uint64_t settings; /* a hash of the options that scanning depends on */
    /*
     * Takes whole records from the front of the window, until it has at least `wanted` bytes or
     * the input ends. Updates `scan`, and sets the span's keys, state, length and count. It must
     * depend on the input's bytes alone. A length of 0 asks for a larger window, or in the last
     * one leaves the rest unread; changes to `scan` are then dropped.
     */
    void (*scan)(const void *arg, const struct scan_window *window, struct scan *scan,
                 struct span *span);
    const void *arg;
    /* If records are lines: makes the empty `span` of a last one without a line end. */
    void (*scan_unended)(const void *arg, struct str line, struct scan *scan, struct span *span);
};

/* A window grows no larger. If a record does not fit, the stream ends before it. */
#define LONGEST_RECORD ((size_t)64 << 20)

/*
 * Fills the empty `streams`, one for each input and in their order. Release it even on failure.
 * What the cache has of the run's other inputs stays there.
 */
int index_build(struct streams *streams, const struct scope *scope, const struct scanner *scanner,
                const struct run_input *const *inputs, size_t count, struct error *err);

/* True if the cache has an index of the run by this scanner, though inputs may have changed. */
bool index_is_cached(const struct scope *scope, const struct scanner *scanner);

/*
 * For a caller that runs the indexers itself (index/indexer.h): begins that index, and adds the
 * stream of an indexer that has come to its end. bundle_store then leaves it in the cache.
 */
struct bundle_writer;
struct indexer;
void index_writer_init(struct bundle_writer *writer, const struct scope *scope,
                       const struct scanner *scanner);
int index_writer_add(const struct indexer *indexer, struct error *err);

/* True if a selection of inputs is better indexed alone than with the rest. Both are in bytes. */
static inline bool is_worth_own_index(uint64_t selected, uint64_t left_out)
{
    return left_out >= MAX(selected, (uint64_t)32 << 20);
}

/* Spans lengthen with their offset: few for huge files, short for small ones. */
size_t span_wanted(const struct options *options, uint64_t offset);

#endif
