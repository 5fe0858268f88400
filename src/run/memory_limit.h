/*
 * A limit of memory= on a model that is held whole. Beyond it the request fails with ENOMEM and a
 * message that names the option. That is no problem of the input: with more memory it is read.
 */
#ifndef RANKFS_RUN_MEMORY_LIMIT_H
#define RANKFS_RUN_MEMORY_LIMIT_H

#include "run/run.h"

/* Models up to this size pass memory_check whatever memory= is. */
#define ALWAYS_HELD ((uint64_t)64 << 20)

/* For a model that knows its size. `what` is in the plural, for the message: "the run's names". */
int memory_check(const struct env *env, const char *what, size_t bytes, struct error *err);

/*
 * Call it between the steps of a model of `bytes`. If that is large, the pages that a step has
 * freed go back to the system: they lie between newer values, and the next step may run on another
 * thread.
 */
void memory_trim(const struct env *env, size_t bytes);

/* For one that is built in several steps at once. Set the first two. Thread-safe. */
struct memory_limit {
    const struct scope *scope;
    const char *what; /* in the plural, for the message: "records" */
    atomic_uint_fast64_t claimed;
};

/* One step's part of a limit. Set the first. Not thread-safe. */
struct claim {
    struct memory_limit *limit;
    size_t bytes;
};

int claim_grow(struct claim *claim, size_t bytes, struct error *err);

/* For a step that has freed all that it held. */
void claim_release(struct claim *claim);

/* Says that the step now needs `bytes` in all. Cheap enough to call for each record. */
static inline int claim_raise(struct claim *claim, size_t bytes, struct error *err)
{
    const size_t least_step = 1024;
    return bytes < claim->bytes + least_step ? 0 : claim_grow(claim, bytes, err);
}

#endif
