/* A pool of threads, which are started as work arrives. Thread-safe. */
#ifndef RANKFS_BASE_POOL_H
#define RANKFS_BASE_POOL_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct pool *pool_new(unsigned threads);
unsigned pool_threads(const struct pool *pool);

typedef int pool_step(void *arg, size_t index, struct error *err);

/*
 * Runs step(arg, 0) ... step(arg, count - 1), in any order and several at once, and stops early
 * at an error. The caller takes part, so a step may itself call pool_for.
 */
int pool_for(struct pool *pool, size_t count, pool_step *step, void *arg, struct error *err);

/* Runs task(arg) some time before pool_free returns. False if it will not run. */
bool pool_submit(struct pool *pool, void (*task)(void *arg), void *arg);

/* From now on pool_for fails with ECANCELED. Long loops ask pool_check, which does the same. */
void pool_cancel(struct pool *pool);
int pool_check(const struct pool *pool, struct error *err);

/*
 * On whose behalf a thread works. The threads that help with its pool_for take that over, and
 * pool_check fails as soon as `check` does. So work that nobody needs any more can end early.
 */
struct purpose {
    int (*check)(struct purpose *purpose, struct error *err); /* thread-safe; may be NULL */
    atomic_bool abandoned; /* whoever asked for the work no longer waits for it */
    struct purpose *outer; /* set by purpose_begin */
};

/* These nest. Only the innermost purpose is checked. */
void purpose_begin(struct purpose *purpose);
void purpose_end(struct purpose *purpose);

/* True if this purpose, or one around it, is abandoned. */
bool purpose_is_abandoned(const struct purpose *purpose);

void pool_free(struct pool *pool);

/* Starts a thread that blocks all signals, since those belong to the program's own threads. */
bool thread_start(pthread_t *thread, void *(*run)(void *arg), void *arg);

#endif
