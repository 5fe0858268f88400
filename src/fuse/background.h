/*
 * Threads for slow requests. Thread-safe.
 *
 * Work never waits for other work: it takes an idle thread, or else starts a new one. A few idle
 * threads stay for reuse, and the rest end. base/pool.h cannot serve here, since it queues work
 * behind a fixed number of threads, and each interrupted request may keep one for minutes.
 */
#ifndef RANKFS_FUSE_BACKGROUND_H
#define RANKFS_FUSE_BACKGROUND_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

struct background_work {
    void (*run)(struct background_work *work);
    /* Quick. Its thread already counts as idle, so the next work finds it. It may free `work`. */
    void (*finish)(struct background_work *work);
    STAILQ_ENTRY(background_work) link;
};

struct background {
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t submitted, thread_ended;
    STAILQ_HEAD(, background_work) queue; /* each has a thread that is about to take it */
    size_t threads, idle;                 /* the idle ones are neither at work nor promised any */
    bool closing;
};

void background_init(struct background *background);

/* False if no thread could be started; the work is then not taken. */
bool background_submit(struct background *background, struct background_work *work);

/* Waits until all work is finished. */
void background_release(struct background *background);

#endif
