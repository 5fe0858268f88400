#include "base/pool.h"

#include "base/array.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

/* A loop, which lives on its caller's stack, or a task, which the pool owns. */
struct job {
    TAILQ_ENTRY(job) link;
    void (*task)(void *arg);
    pool_step *step;
    void *arg;
    struct purpose *purpose; /* its caller's */
    size_t count;
    atomic_size_t next;
    /* Guarded by the pool's lock: */
    unsigned seats;   /* how many more threads may join; the job is queued while above 0 */
    unsigned helpers; /* how many are at work on it */
    int result;
    struct error *err;
};

struct pool {
    unsigned limit;
    atomic_bool cancelled;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t work, helper_left;
    TAILQ_HEAD(, job) queue;
    unsigned started, idle, seats;
    bool closing;
    pthread_t threads[];
};

static _Thread_local struct purpose *own_purpose;

bool thread_start(pthread_t *thread, void *(*run)(void *arg), void *arg)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, arg) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void purpose_begin(struct purpose *purpose)
{
    purpose->outer = own_purpose;
    own_purpose = purpose;
}

void purpose_end(struct purpose *purpose)
{
    assert(own_purpose == purpose);
    own_purpose = purpose->outer;
}

bool purpose_is_abandoned(const struct purpose *purpose)
{
    return purpose && (purpose->abandoned || purpose_is_abandoned(purpose->outer));
}

struct pool *pool_new(unsigned threads)
{
    assert(threads > 0);
    struct pool *pool = calloc(1, sizeof *pool + threads * sizeof *pool->threads);
    if (!pool)
        return NULL;
    pool->limit = threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    pthread_cond_init(&pool->helper_left, NULL);
    TAILQ_INIT(&pool->queue);
    return pool;
}

unsigned pool_threads(const struct pool *pool)
{
    return pool->limit;
}

static void run_steps(struct pool *pool, struct job *job)
{
    for (size_t index; (index = atomic_fetch_add(&job->next, 1)) < job->count;) {
        struct error err;
        int result = pool_check(pool, &err);
        if (result == 0)
            result = job->step(job->arg, index, &err);
        if (result >= 0)
            continue;
        atomic_store(&job->next, job->count);
        pthread_mutex_lock(&pool->lock);
        if (job->result == 0) {
            job->result = result;
            *job->err = err;
        }
        pthread_mutex_unlock(&pool->lock);
    }
}

/* Takes a seat in the first job and works on it. Called, and returns, with the lock held. */
static void work_once(struct pool *pool, struct job *job)
{
    pool->seats--;
    if (--job->seats == 0)
        TAILQ_REMOVE(&pool->queue, job, link);
    job->helpers++;
    pthread_mutex_unlock(&pool->lock);
    if (job->task) {
        job->task(job->arg);
        free(job);
        pthread_mutex_lock(&pool->lock);
        return;
    }
    own_purpose = job->purpose;
    run_steps(pool, job);
    own_purpose = NULL;
    pthread_mutex_lock(&pool->lock);
    if (--job->helpers == 0)
        pthread_cond_broadcast(&pool->helper_left);
}

static void *work(void *arg)
{
    struct pool *pool = arg;
    pthread_mutex_lock(&pool->lock);
    while (pool->seats || !pool->closing) {
        if (pool->seats == 0) {
            pthread_cond_wait(&pool->work, &pool->lock);
            continue;
        }
        pool->idle--;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a task left the queue before it was freed */
        work_once(pool, TAILQ_FIRST(&pool->queue));
        pool->idle++;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Signals belong to the program's own threads, so ours block them all. */
static void start_threads(struct pool *pool, unsigned wanted_idle)
{
    while (pool->idle < wanted_idle && pool->started < pool->limit && !pool->closing) {
        if (!thread_start(&pool->threads[pool->started], work, pool))
            return;
        pool->started++;
        pool->idle++;
    }
}

static bool enqueue(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    start_threads(pool, pool->seats + job->seats);
    const bool taken = pool->started && !pool->closing;
    if (taken) {
        TAILQ_INSERT_TAIL(&pool->queue, job, link);
        pool->seats += job->seats;
        for (unsigned i = 0; i < job->seats; i++)
            pthread_cond_signal(&pool->work);
    } else {
        job->seats = 0;
    }
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

int pool_for(struct pool *pool, size_t count, pool_step *step, void *arg, struct error *err)
{
    struct job job = {.step = step, .arg = arg, .purpose = own_purpose, .count = count, .err = err};
    job.seats = count ? (unsigned)MIN(count, pool->limit) - 1 : 0;
    const bool shared = job.seats && enqueue(pool, &job);
    run_steps(pool, &job);
    if (shared) {
        pthread_mutex_lock(&pool->lock);
        if (job.seats)
            TAILQ_REMOVE(&pool->queue, &job, link);
        pool->seats -= job.seats;
        while (job.helpers)
            pthread_cond_wait(&pool->helper_left, &pool->lock);
        pthread_mutex_unlock(&pool->lock);
    }
    return job.result;
}

bool pool_submit(struct pool *pool, void (*task)(void *arg), void *arg)
{
    struct job *job = malloc(sizeof *job);
    if (!job)
        return false;
    *job = (struct job){.task = task, .arg = arg, .seats = 1};
    if (enqueue(pool, job))
        return true;
    free(job);
    return false;
}

void pool_cancel(struct pool *pool)
{
    atomic_store(&pool->cancelled, true);
}

int pool_check(const struct pool *pool, struct error *err)
{
    if (atomic_load(&pool->cancelled))
        return FAIL(err, ECANCELED, "cancelled");
    return own_purpose && own_purpose->check ? own_purpose->check(own_purpose, err) : 0;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    assert(TAILQ_EMPTY(&pool->queue));
    pthread_cond_destroy(&pool->work);
    pthread_cond_destroy(&pool->helper_left);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
