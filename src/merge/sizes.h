/* How many bytes each span becomes in one view: what turns a byte offset into a cut, and back. */
#ifndef RANKFS_MERGE_SIZES_H
#define RANKFS_MERGE_SIZES_H

#include "merge/cuts.h"

/* A zeroed one is empty. */
struct sizes {
    const struct merge_plan *plan; /* borrowed */
    struct source_sizes *sources;
    size_t count;
    uint64_t total;
};

/* Renders only the spans that the cache knows nothing of. Release it even on failure. */
int sizes_measure(struct sizes *sizes, const struct merge_plan *plan, struct error *err);
void sizes_release(struct sizes *sizes);
/* What they will cost a memo, once they are measured. */
size_t sizes_cost(const struct merge_plan *plan);

/* The spans' sizes as weights, which tell roughly where an offset lies without reading any. */
struct weights sizes_as_weights(const struct sizes *sizes);
/* The bytes before a cut, exactly. This reads a span of each source. */
int sizes_locate(const struct sizes *sizes, struct cut cut, uint64_t *offset, struct error *err);

#endif
