/* Renders what lies between two cuts. */
#ifndef RANKFS_MERGE_BLOCK_H
#define RANKFS_MERGE_BLOCK_H

#include "merge/cuts.h"

/* Renders what one span has between two cuts. */
int render_between(const struct merge_plan *plan, size_t source, size_t span, struct cut from,
                   struct cut to, struct span_reader *reader, struct items *items,
                   struct error *err);

/* Appends the records of all sources between two cuts to `out`, in order. */
int render_block(const struct merge_plan *plan, const struct cuts *cuts, size_t block,
                 struct buf *out, struct error *err);

/* Gives `visit` the same records without merging them: a span at a time, in no order. */
typedef int record_visitor(void *arg, struct str records, struct error *err);
int visit_block(const struct merge_plan *plan, const struct cuts *cuts, size_t block,
                record_visitor *visit, void *arg, struct error *err);

/* Stands for the records between two cuts, from the index alone. It needs a context_hash. */
uint64_t block_hash(const struct merge_plan *plan, const struct cut edges[static 2]);

#endif
