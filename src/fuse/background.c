#include "fuse/background.h"

#include "base/pool.h"

#include <assert.h>

enum {
    MOST_IDLE_THREADS = 16
};

void background_init(struct background *background)
{
    *background = (struct background){0};
    pthread_mutex_init(&background->lock, NULL);
    pthread_cond_init(&background->submitted, NULL);
    pthread_cond_init(&background->thread_ended, NULL);
    STAILQ_INIT(&background->queue);
}

/* NULL once it is closing and the queue is empty. */
static struct background_work *take_work(struct background *background)
{
    pthread_mutex_lock(&background->lock);
    while (STAILQ_EMPTY(&background->queue) && !background->closing)
        pthread_cond_wait(&background->submitted, &background->lock);
    struct background_work *work = STAILQ_FIRST(&background->queue);
    if (work)
        STAILQ_REMOVE_HEAD(&background->queue, link);
    else
        background->idle--;
    pthread_mutex_unlock(&background->lock);
    return work;
}

/* False if enough threads are idle already. */
static bool become_idle(struct background *background)
{
    pthread_mutex_lock(&background->lock);
    const bool stays = background->idle < MOST_IDLE_THREADS;
    background->idle += stays;
    assert(background->idle <= background->threads);
    pthread_mutex_unlock(&background->lock);
    return stays;
}

static void *serve(void *arg)
{
    struct background *background = arg;
    pthread_setname_np(pthread_self(), "background");
    struct background_work *work;
    for (bool stays = true; stays && (work = take_work(background));) {
        work->run(work);
        stays = become_idle(background);
        work->finish(work);
    }
    pthread_mutex_lock(&background->lock);
    background->threads--;
    pthread_cond_signal(&background->thread_ended);
    pthread_mutex_unlock(&background->lock);
    return NULL;
}

/* The lock is held. */
static bool start_thread(struct background *background)
{
    pthread_t thread;
    const bool started = thread_start(&thread, serve, background);
    if (started)
        pthread_detach(thread);
    background->threads += started;
    background->idle += started;
    return started;
}

bool background_submit(struct background *background, struct background_work *work)
{
    pthread_mutex_lock(&background->lock);
    assert(!background->closing);
    const bool taken = background->idle || start_thread(background);
    if (taken) {
        background->idle--;
        STAILQ_INSERT_TAIL(&background->queue, work, link);
        pthread_cond_signal(&background->submitted);
    }
    pthread_mutex_unlock(&background->lock);
    return taken;
}

void background_release(struct background *background)
{
    pthread_mutex_lock(&background->lock);
    background->closing = true;
    pthread_cond_broadcast(&background->submitted);
    while (background->threads)
        pthread_cond_wait(&background->thread_ended, &background->lock);
    assert(STAILQ_EMPTY(&background->queue) && background->idle == 0);
    pthread_mutex_unlock(&background->lock);
    pthread_cond_destroy(&background->thread_ended);
    pthread_cond_destroy(&background->submitted);
    pthread_mutex_destroy(&background->lock);
}
