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

struct cuts {
    struct cut *items; /* at least two, in order: from the start of the plan's window to its end */
    size_t count, capacity;
    size_t block_size; /* about how many input bytes lie between two */
    size_t queued;     /* how many blocks to ask for ahead of a reader */
};

int cuts_choose(struct cuts *cuts, const struct merge_plan *plan, struct error *err);

/*
 * The same where the cuts show in the file's bytes, and so must not depend on the options. Each
 * record becomes at most `record_size` bytes.
 */
int cuts_choose_by_records(struct cuts *cuts, const struct merge_plan *plan, size_t record_size,
                           struct error *err);

/* The source's first span that has a record from the cut on. */
size_t cut_first_span(const struct merge_plan *plan, size_t source, struct cut cut);
/* The source's first span that has no record before the cut. */
size_t cut_end_span(const struct merge_plan *plan, size_t source, struct cut cut);

#endif
