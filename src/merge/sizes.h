/* How many bytes each span becomes in one view: what turns a byte offset into a cut, and back. */
#ifndef RANKFS_MERGE_SIZES_H
#define RANKFS_MERGE_SIZES_H

#include "merge/cuts.h"

struct source_sizes {
    size_t first, end; /* the spans in the plan's window */
    uint64_t *before;  /* the bytes before each of them, and before the end */
};

/* A zeroed one is empty. */
struct sizes {
    struct source_sizes *sources;
    uint64_t *storage;
    uint64_t total;
};

/* Renders only the spans that the cache knows nothing of. Release it even on failure. */
int sizes_measure(struct sizes *sizes, const struct merge_plan *plan, struct error *err);
void sizes_release(struct sizes *sizes);

/* The bytes before a cut: roughly and at once, or exactly, which reads a span of each source. */
uint64_t sizes_estimate(const struct sizes *sizes, const struct merge_plan *plan, struct cut cut);
int sizes_locate(const struct sizes *sizes, const struct merge_plan *plan, struct cut cut,
                 uint64_t *offset, struct error *err);

#endif
