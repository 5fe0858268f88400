/*
 * Cuts divide a merged file into blocks. A cut passes through all sources at once: it is a place in
 * the order of the merge, and may fall inside a span. Here each [] is a span, with its keys:
 *
 *     source 0:   [1 3 5]   [5 8 9]
 *     source 1:   [2 4]     [5 5 7]
 *     source 2:   [4 5 6]
 *
 * Before the cut {key 5, source 1, span 1} lie all keys below 5, and those 5s that come from an
 * earlier source, or from an earlier span of source 1:
 *
 *                 before    after    cut_first_span   cut_end_span
 *     source 0:   1 3 5 5   8 9      1                2
 *     source 1:   2 4       5 5 7    1                1
 *     source 2:   4         5 6      0                1
 *
 * The block after the cut reads each source from cut_first_span on, and the block before it up to
 * cut_end_span. Keys never fall, so the two differ by one at most: that span is read by both, and
 * each keeps its own records. Source and span are part of a cut so that even a million records
 * with one key can be divided.
 */
#ifndef RANKFS_MERGE_CUTS_H
#define RANKFS_MERGE_CUTS_H

#include "merge/merge.h"

/* A record lies before it if its (shifted key, source, span) is less than this. */
struct cut {
    int64_t key;
    uint32_t source, span;
};

/* True if the span's records that have the cut's own key lie before it. */
static inline bool ties_before(size_t source, size_t span, struct cut cut)
{
    return source != cut.source ? source < cut.source : span < cut.span;
}

/* True if a record of that span, with this shifted key, lies before the cut. */
static inline bool lies_before(int64_t key, size_t source, size_t span, struct cut cut)
{
    return key != cut.key ? key < cut.key : ties_before(source, span, cut);
}

#define LARGEST_GROUP 256

struct span_range {
    size_t first, end;
};

/* The source's first span that has a record from the cut on. */
size_t cut_first_span(const struct merge_plan *plan, size_t source, struct cut cut);
/* The source's first span that has no record before the cut. */
size_t cut_end_span(const struct merge_plan *plan, size_t source, struct cut cut);
/* The source's spans that have a record in the plan's window. */
struct span_range cut_window(const struct merge_plan *plan, size_t source);

/* Some measure of spans, as a running sum for each source. */
struct weights {
    uint64_t (*before)(const void *arg, size_t source, size_t span);
    const void *arg;
};

/*
 * The cuts of one plan. Cut n lies where the spans before it weigh n steps (merge/samples.h). It is
 * found when it is asked for, so neither time nor memory grows with the blocks. Thread-safe.
 */
struct cuts {
    size_t block_count; /* at least 1; a block may be empty */
    size_t block_size;  /* about how many input bytes lie between two cuts */
    size_t queued;      /* how many blocks to ask for ahead of a reader */
    size_t group_size;  /* how many to render in one pass (merge/partition.h); at least 1 */

    /* Private: */
    struct span_range *ranges; /* by source */
    bool by_records;
    uint64_t step;
    struct memo *batches;
};

/* Fills zeroed cuts. Release them even on failure. */
int cuts_choose(struct cuts *cuts, const struct merge_plan *plan, struct error *err);

/*
 * The same where the cuts show in the file's bytes, and so must not depend on the options. Each
 * record becomes at most `record_size` bytes.
 */
int cuts_choose_by_records(struct cuts *cuts, const struct merge_plan *plan, size_t record_size,
                           struct error *err);

void cuts_release(struct cuts *cuts);

/* The cuts before and after a block. The first and the last are the ends of the plan's window. */
int cuts_around(const struct cuts *cuts, const struct merge_plan *plan, size_t block,
                struct cut edges[static 2], struct error *err);

/* About the block in which other weights reach `weight`. */
int cuts_find(const struct cuts *cuts, const struct merge_plan *plan, struct weights weights,
              uint64_t weight, size_t *block, struct error *err);

#endif
