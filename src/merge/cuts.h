/* A cut passes through all sources of a merge at once. Between two cuts lies a block. */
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
    struct cut *items; /* from the start of the plan's window to its end */
    size_t count, capacity;
    size_t block_size; /* about how many input bytes lie between two */
    size_t queued;     /* how many blocks to ask for ahead of a reader */
};

int cuts_choose(struct cuts *cuts, const struct merge_plan *plan, struct error *err);

/* The source's first span that has a record from the cut on. */
size_t cut_first_span(const struct merge_plan *plan, size_t source, struct cut cut);
/* The source's first span that has no record before the cut. */
size_t cut_end_span(const struct merge_plan *plan, size_t source, struct cut cut);

#endif
