/*
 * For a file with so many sources that a block holds only a few records of each.
 *
 * Each block reads a span of every source, so there each span would be read and decoded for dozens
 * of blocks, and the time would grow with the square of the workers. Instead a group of blocks is
 * rendered in one pass, which deals the records to their blocks in a temporary file. Each block
 * then only has to sort its own. That pays for a reader that goes on in order, and for no other.
 */
#ifndef RANKFS_MERGE_PARTITION_H
#define RANKFS_MERGE_PARTITION_H

#include "merge/cuts.h"

/* Thread-safe. It borrows the plan and the cuts. */
struct partitioner {
    const struct merge_plan *plan;
    const struct cuts *cuts;
    struct memo *groups; /* NULL if blocks are not grouped */
};

/* Without memory for that, as later without disk space, each block is made alone. */
void partitioner_init(struct partitioner *partitioner, const struct merge_plan *plan,
                      const struct cuts *cuts);
void partitioner_release(struct partitioner *partitioner);

/* As render_block, and with the same result. `in_order`: the next blocks will be wanted too. */
int partitioner_render(const struct partitioner *partitioner, size_t block, bool in_order,
                       struct buf *out, struct error *err);

#endif
