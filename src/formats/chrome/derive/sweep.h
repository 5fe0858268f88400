/*
 * Goes through one rank's slices in the order of time, and writes its derived streams.
 *
 * With with_stack, Python's frames and the annotations overlap without nesting. Here a thread has
 * one stack, so where two slices cross, the one that loses less by it is cut short:
 *
 *     recorded   __enter__ 0..3    read_shard 2..50    __exit__ 49..52
 *     derived    __enter__ 0..2    read_shard 2..49    __exit__ 49..52
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_SWEEP_H
#define RANKFS_FORMATS_CHROME_DERIVE_SWEEP_H

#include "formats/chrome/derive/slices.h"
#include "index/spool.h"

/*
 * Writes a stream for each track, from `first_place` on, and then one for the rank. The draft's
 * steps get their times on the GPU. `budget` is the memory for sorting.
 */
int sweep_rank(struct rank_draft *draft, struct spool *spool, uint64_t first_place, size_t budget,
               struct error *err);

#endif
