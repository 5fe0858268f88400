/*
 * Keeps the records of a recording within memory= while its logs are read. Each log fills a batch.
 * Once the batches together outgrow the budget, they are written to disk as sorted runs, which are
 * merged in the end. index/sorter.h cannot do this, since a pedigree has any length.
 */
#ifndef RANKFS_FORMATS_CILK_SPILL_H
#define RANKFS_FORMATS_CILK_SPILL_H

#include "base/arena.h"
#include "formats/cilk/store.h"
#include "run/env.h"

#include <pthread.h>

/* Some records of one log, by line. A zeroed one is empty. */
struct cilk_batch {
    ARRAY(struct cilk_record) records;
    struct arena keys;
    size_t counted; /* its bytes in the spill's `held` */
};

void cilk_batch_release(struct cilk_batch *batch);

/* Set `env` and `lock`. */
struct cilk_spill {
    struct env *env;
    atomic_size_t held;   /* by all batches */
    pthread_mutex_t lock; /* guards the rest while logs are read */
    struct cilk_store runs;
    ARRAY(size_t) run_ends;
};

/* Counts the batch, and writes it out if memory is short. Thread-safe, as is the next one. */
int cilk_spill_offer(struct cilk_spill *spill, struct cilk_batch *batch, bool complete,
                     struct error *err);

/* The same for a batch that grows. Cheap enough to call for each record. */
static inline int cilk_spill_check(struct cilk_spill *spill, struct cilk_batch *batch,
                                   struct error *err)
{
    const size_t step = 64;
    return batch->records.count % step ? 0 : cilk_spill_offer(spill, batch, false, err);
}

/* Writes the batch out, and leaves it empty. */
int cilk_spill_write(struct cilk_spill *spill, struct cilk_batch *batch, struct error *err);

/* Makes `runs` one run, without the records of workers from `workers` on. */
int cilk_spill_merge(struct cilk_spill *spill, uint32_t workers, struct error *err);

void cilk_spill_release(struct cilk_spill *spill);

#endif
