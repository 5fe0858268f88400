/*
 * The stacks of a rank's threads for one aspect, as its slices come in the order of time. Finds
 * the gaps in which the main thread waits. Not thread-safe. Failure is sticky.
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_STACKS_H
#define RANKFS_FORMATS_CHROME_DERIVE_STACKS_H

#include "formats/chrome/derive/device.h"

struct stacks {
    struct device device; /* its writer is NULL unless the rank's progress is that of its GPU */

    /* Private: */
    struct rank_draft *draft;
    enum trace_aspect aspect;
    struct paths paths;
    struct thread_stack *threads; /* by track */
    size_t resumed;               /* the last step before which the recording was seen to resume */
};

/* `place` is that of the first stream. `err` must outlive the stacks. Close them on failure too. */
int stacks_open(struct stacks *stacks, struct rank_draft *draft, enum trace_aspect aspect,
                struct spool *spool, uint64_t place, struct error *err);

void stacks_push(struct stacks *stacks, const struct slice *slice);
void stacks_value(struct stacks *stacks, const struct slice *slice, double value);

/* Ends all calls and streams, and reports any failure. Accepts zeroed stacks. */
int stacks_close(struct stacks *stacks, struct error *err);

#endif
