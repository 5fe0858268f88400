/* What all work on one results directory shares. Thread-safe. */
#ifndef RANKFS_RUN_ENV_H
#define RANKFS_RUN_ENV_H

#include "base/input.h"
#include "base/map.h"
#include "base/pool.h"
#include "run/options.h"
#include "run/problem.h"

#include <pthread.h>
#include <stdatomic.h>

typedef void log_function(void *arg, const char *line);

/* This process's part in passes that several share; see index/share.h. */
struct share {
    unsigned member, members; /* `members` is 0 unless sharing */
    uint64_t slot, version;   /* of the file that the last shared pass was for */
    bool spooled;             /* that file is a spool, and no plain record */
    struct map joins;         /* how often each slot has been joined */
};

struct env {
    const struct options *options; /* borrowed */
    struct files files;
    struct pool *cpus;      /* a thread a core, for computing */
    struct pool *waiters;   /* many more, to overlap slow calls such as stat and open */
    struct memo *models;    /* indexes, models and small files */
    struct memo *blocks;    /* rendered parts of large files */
    struct cache *cache;    /* on disk; set by whoever owns the env. See index/cache.h */
    size_t descriptor_cost; /* what a model adds to its cost for each file that it keeps open */

    /* Input bytes that long passes have taken on and finished, for a progress bar. */
    atomic_uint_fast64_t work_planned, work_done;

    struct share share; /* changes only while no other thread is at work */
    /* A small file, or a large one's size, goes to the cache if it took this many ns. */
    atomic_int_fast64_t worth_keeping;

    log_function *log; /* may be NULL */
    void *log_arg;
    pthread_mutex_t log_lock;
    struct map logged; /* guarded by log_lock */
};

/* Call env_release even if this fails. */
int env_init(struct env *env, const char *results, const struct options *options,
             struct error *err);
/* Cancels all work and waits for the threads. Only releasing may follow. */
void env_stop(struct env *env);
void env_release(struct env *env);

/* For a pass that reads inputs and keeps little: the cpus, or more threads if reads are slow. */
struct pool *env_readers(const struct env *env);

/*
 * memory=, for a limit that can change a result. Call it while a model is built. The cache keeps
 * the files that are made from that model for this memory= alone, and all others for any.
 */
uint64_t env_memory_for_results(struct env *env);

/* Logs a line, unless the same one was logged before. */
void env_log(struct env *env, const char *format, ...) PRINTF_LIKE(2, 3);

/* Logs the problems that are more than notes. A model calls this when it has been built. */
void env_report(struct env *env, const struct problems *problems);

#endif
