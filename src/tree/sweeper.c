#include "tree/sweeper.h"

#include "base/clock.h"
#include "index/cache.h"
#include "tree/snapshot.h"

#include <malloc.h>
#include <stdlib.h>

#define PERIOD (500 * MILLISECOND)
/* Longer than a lease (lease.h), and than the pauses of an NFS client, which opens nothing. */
#define GRACE (2 * SECOND)
/* An old version's node holds only memory, and without it that version cannot be found again. */
#define NODE_GRACE (60 * SECOND)

enum {
    MOST_NOTED_RUNS = 1 << 16
};

struct sweeper {
    struct rankfs *fs;
    pthread_t thread;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t woken;
    bool stopping;
    struct map newest; /* from a run's id to its version */
};

/* Files that the cache has dropped count against cache_max for as long as they are held. */
static void relieve_cache(struct env *env)
{
    while (cache_is_overheld(env->cache) &&
           (memo_drop_obsolete(env->models, 0) || memo_drop_unused(env->models, GRACE)))
        continue;
}

static void sweep(struct rankfs *fs)
{
    struct env *env = &fs->env;
    bool dropped = false;
    while (memo_drop_obsolete(env->models, GRACE) || memo_drop_obsolete(fs->nodes, NODE_GRACE))
        dropped = true;
    if (dropped)
        malloc_trim(0); /* what was freed lies between newer values, where free cannot return it */
    relieve_cache(env);
    readers_touch_inputs(fs);
    memo_drop_unused(env->files.descriptors, GRACE);
}

static void *keep_sweeping(void *arg)
{
    struct sweeper *sweeper = arg;
    pthread_setname_np(pthread_self(), "sweeper");
    pthread_mutex_lock(&sweeper->lock);
    while (!sweeper->stopping) {
        const struct timespec until = ns_timespec(clock_ns(CLOCK_REALTIME) + PERIOD);
        if (pthread_cond_timedwait(&sweeper->woken, &sweeper->lock, &until) == 0)
            continue;
        pthread_mutex_unlock(&sweeper->lock);
        sweep(sweeper->fs);
        pthread_mutex_lock(&sweeper->lock);
    }
    pthread_mutex_unlock(&sweeper->lock);
    return NULL;
}

struct sweeper *sweeper_start(struct rankfs *fs)
{
    struct sweeper *sweeper = malloc(sizeof *sweeper);
    if (!sweeper)
        return NULL;
    *sweeper = (struct sweeper){
        .fs = fs, .lock = PTHREAD_MUTEX_INITIALIZER, .woken = PTHREAD_COND_INITIALIZER};
    if (thread_start(&sweeper->thread, keep_sweeping, sweeper))
        return sweeper;
    free(sweeper);
    return NULL;
}

void sweeper_note_newest(struct sweeper *sweeper, const struct run *run)
{
    if (!sweeper)
        return;
    struct env *env = &sweeper->fs->env;
    pthread_mutex_lock(&sweeper->lock);
    if (sweeper->newest.count >= MOST_NOTED_RUNS)
        map_release(&sweeper->newest);
    uint64_t *version = map_put(&sweeper->newest, run->id);
    const struct run *before =
        version && *version != run->version ? snapshot_find(env, *version) : NULL;
    if (version)
        *version = run->version;
    if (before)
        memo_set_obsolete(before, true);
    memo_set_obsolete(run, false);
    pthread_mutex_unlock(&sweeper->lock);
    memo_put(before);
    if (before)
        relieve_cache(env);
}

void sweeper_stop(struct sweeper *sweeper)
{
    if (!sweeper)
        return;
    pthread_mutex_lock(&sweeper->lock);
    sweeper->stopping = true;
    pthread_cond_signal(&sweeper->woken);
    pthread_mutex_unlock(&sweeper->lock);
    pthread_join(sweeper->thread, NULL);
    map_release(&sweeper->newest);
    pthread_cond_destroy(&sweeper->woken);
    pthread_mutex_destroy(&sweeper->lock);
    free(sweeper);
}
