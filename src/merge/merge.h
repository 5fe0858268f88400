/*
 * A large merged file: the records of many streams, rendered one by one and put in order, with an
 * exact size and random access, and never all in memory.
 *
 * No record's rendering may depend on its neighbours in the merge. Then the file's size is a sum
 * over spans (sizes.h), and the file is a series of blocks between cuts (cuts.h), each of which can
 * be made alone (block.h).
 *
 * To serve such a file, fill in a merge_plan with the streams and a view_ops, and call merge_open.
 */
#ifndef RANKFS_MERGE_MERGE_H
#define RANKFS_MERGE_MERGE_H

#include "index/stream.h"
#include "merge/content.h"
#include "merge/items.h"

/* A stream as an input of a merge. On equal keys the earlier source comes first. */
struct merge_source {
    const struct stream *stream; /* borrowed */
    int64_t shift;               /* added to its keys */
    size_t id;                   /* the view's own */
    size_t first_span;           /* those before it are left out */
};

/* One span of one source, as a view is given it. It is valid only during that call. */
struct source_span {
    const struct merge_source *source;
    size_t index; /* of the span in its stream */
    const struct span *span;
    const char *bytes; /* NULL where a function below is said to need none */
};

/* Views that are measured in one pass share a table of sizes, with a column each. */
enum {
    MOST_SIZE_COLUMNS = 4
};

struct view_ops {
    /* Adds an item for each record whose key, before the source's shift, `items` wants. */
    int (*render)(const void *view, const struct source_span *input, struct items *items,
                  struct error *err);
    /*
     * A hash of all that the rendered size depends on besides the stream's bytes: names, the run's
     * start, the shift. It must cover the spans before this one too. Needs no bytes. Optional if
     * the plan has no slot.
     */
    uint64_t (*context_hash)(const void *view, const struct source_span *input);
    /* Optional: the rendered size of a source's first `span` spans, where the index tells it. */
    uint64_t (*size_before)(const void *view, const struct merge_source *source, size_t span);
    /* Optional: a whole span's rendered size in each column. `items` is scratch space. */
    int (*measure)(const void *view, const struct source_span *input, struct items *items,
                   uint64_t sizes[MOST_SIZE_COLUMNS], struct error *err);
    void (*release)(void *view);
    /* Optional, if spans expand unevenly: roughly a lower bound on what `size_before` would be. */
    uint64_t (*least_before)(const void *view, const struct merge_source *source, size_t span);
    /* Optional: true if the window's start changes this span, which lies inside. Needs no bytes. */
    bool (*depends_on_window)(const void *view, const struct source_span *input);
};

struct merge_plan {
    struct env *env;
    const struct view_ops *ops;
    void *view;                   /* owned */
    size_t view_cost;             /* of what it holds and no model counts, such as a spool */
    struct merge_source *sources; /* owned */
    size_t source_count;
    int64_t from, to;          /* shifted keys; INT64_MIN and INT64_MAX leave an end open */
    struct buf header, footer; /* owned */
    uint64_t slot;             /* where the cache keeps the sizes; 0 for nowhere */
    unsigned column;
    bool partial;       /* some of the run is left out, so the cache's other sizes are kept */
    size_t record_size; /* if all rendered records have one size; else 0 */
    double expansion;   /* about how many bytes come out for each that goes in */
    uint64_t identity;  /* a hash of all that the bytes depend on besides what is named above */
    bool derived;       /* `identity` also stands for the sources' bytes */
};

/* Takes over all that the plan owns, also on failure. */
struct content *merge_open(struct merge_plan *plan, struct error *err);

/* Turns each block's records into other bytes. The first member of one allocation. */
struct block_encoder {
    int (*encode)(const struct block_encoder *encoder, size_t block, struct str records,
                  struct buf *out, struct error *err);
    size_t cost;
};

/*
 * The same for a file of encoded blocks, whose `sizes` are known. It also takes over the cuts and
 * the encoder. Such a block may be read in parts and in any order, and is merged once for all.
 */
struct cuts;
struct content *merge_open_encoded(struct merge_plan *plan, struct cuts *cuts,
                                   struct block_encoder *encoder, const uint64_t *sizes,
                                   struct error *err);

/* stream_check, for each source. */
int merge_plan_check(const struct merge_plan *plan, struct error *err);

/* For a plan that will not be opened. */
void merge_plan_release(struct merge_plan *plan);

#endif
