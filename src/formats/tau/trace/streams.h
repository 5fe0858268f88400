/* The index of a TAU run's trace files. Keys are microseconds. Both kinds are memo values. */
#ifndef RANKFS_FORMATS_TAU_TRACE_STREAMS_H
#define RANKFS_FORMATS_TAU_TRACE_STREAMS_H

#include "formats/tau/trace/catalog.h"
#include "index/index.h"

/* What a scan keeps in its `own` part. */
enum {
    TAU_SCAN_WRAPS,
    TAU_SCAN_LARGEST_ID, /* below the fixed ones */
    TAU_SCAN_STEPS_BACK,
    TAU_SCAN_FIRST_STEP_BACK, /* its offset */
    TAU_SCAN_HEAD,            /* as in struct tau_file */
    TAU_SCAN_WORKER,          /* of a split stream: node << 16 | thread */
    TAU_SCAN_CLOSED           /* of a split stream: it has TAU's closing record */
};

struct tau_streams {
    const struct tau_catalog *catalog; /* pinned */
    struct streams streams;
    int64_t continuation;
    bool split; /* they are native records in a spool, and all use the catalog's one file's edf */
};

/* For the catalog's files. It borrows the catalog, which is its `arg`. */
struct scanner tau_scanner(const struct tau_catalog *catalog);

/* A stream for each file of the catalog. */
const struct tau_streams *tau_files_get(const struct scope *scope, struct error *err);

/* The same, but the files of ranks that the scope leaves out may have empty streams. */
const struct tau_streams *tau_selected_files_get(const struct scope *scope, struct error *err);

/* A stream for each worker: the same, except that a merged input is split, once, into a spool. */
const struct tau_streams *tau_workers_get(const struct scope *scope, struct error *err);

static inline const struct tau_file *tau_file_of(const struct tau_streams *streams, size_t stream)
{
    return &streams->catalog->files.items[streams->split ? 0 : stream];
}

struct worker tau_worker_of(const struct tau_streams *streams, size_t stream);

/* Walks the records of one span. */
struct tau_walk {
    const char *at, *end;
    size_t size;
    unsigned layout;
    struct tau_clock clock;
    const struct tau_dictionary *dictionary;
    const struct tau_ids *ids;
    const struct tau_pair *pairs;
};

static inline struct tau_walk tau_walk(const struct tau_streams *streams, size_t stream,
                                       const struct span *span, const char *bytes)
{
    const struct tau_file *file = tau_file_of(streams, stream);
    const struct tau_dictionary *dictionary = &streams->catalog->dictionary;
    const struct tau_ids *ids = &streams->catalog->nodes.items[file->node].ids;
    const unsigned layout = streams->split ? TAU_NATIVE : file->layout;
    const size_t size = tau_record_size(layout);
    return (struct tau_walk){bytes,
                             bytes + MIN(span->length / size, span->count) * size,
                             size,
                             layout,
                             {span->first_key, (uint32_t)span->state},
                             dictionary,
                             ids,
                             dictionary->pairs.items + ids->first};
}

/* The largest id, below the fixed ones, in this span and those before it. */
static inline int32_t tau_span_largest_id(const struct span *span)
{
    return (int32_t)(span->state >> 32);
}

#endif
