/*
 * Sorts more contexts than fit in memory. Batches of them are split by their high bits, and the
 * sorter brings those groups together. So it handles one record for many contexts, and the low bits
 * are sorted by counting.
 */
#ifndef RANKFS_FORMATS_SUPERPMI_SPILL_H
#define RANKFS_FORMATS_SUPERPMI_SPILL_H

#include "formats/superpmi/sorted.h"
#include "run/env.h"

#include <pthread.h>

/* Set the first two. */
struct spmi_spill {
    struct env *env;
    pthread_mutex_t lock;
    struct sorter *sorter; /* NULL until the first batch */
};

/* Takes the contexts, in any order, and leaves the batch empty. Thread-safe. */
int spmi_spill_add(struct spmi_spill *spill, struct spmi_contexts *batch, struct error *err);

/* Appends all that was added, of which there was some. */
int spmi_spill_finish(struct spmi_spill *spill, struct spmi_sorted *out, struct error *err);
void spmi_spill_release(struct spmi_spill *spill);

#endif
