/*
 * The profile of a run: all its workers' call trees merged into one, with figures for each
 * function, source line and worker. A format that provides one gets every view of profiles. It
 * makes the profile the first member of a memo value, usually one for each selection (scope_memo):
 *
 *     profile_read(profile, env, count, read_worker, arg, err);   or profile_add for each one
 *     profile_seal(profile, cost, err);
 *     env_report(env, &profile->problems);
 *
 * A worker's profile is dropped once it is merged, so memory follows the merged tree and not the
 * number of workers times their nodes. Workers are merged in order, so no sum depends on the
 * threads.
 */
#ifndef RANKFS_MODEL_PROFILE_PROFILE_H
#define RANKFS_MODEL_PROFILE_PROFILE_H

#include "model/profile/number_set.h"
#include "model/profile/worker_profile.h"
#include "run/env.h"

#include <assert.h>

/* The tree hangs deeper calls from their ancestor at this depth. Functions' figures stay exact. */
#define DEEPEST_NODE 1000

struct merged_worker {
    struct worker id;
    const char *file; /* relative to RESULTS */
    bool idle;        /* one of an MPI library's own threads */
};

/* Who has a function. */
struct presence {
    struct number_set ranks, threads;
};

/* The largest of some values, and the first worker in numeric order that has it. */
struct __attribute__((packed, aligned(4))) peak {
    double value;
    uint32_t worker; /* an index into the workers; for a rank, one of its own */
};

/* Of one function's exclusive values. See profile_peak. */
struct peaks {
    struct peak of_workers;
    struct peak of_ranks, last_rank; /* private: the last rank is still being added up */
};

/* One function in one metric. */
struct function_cost {
    uint32_t function;
    double calls, exclusive, inclusive;
    double idle_calls, idle_exclusive, idle_inclusive; /* the idle workers' part of those */
    struct tally spread;    /* of exclusive over all workers, absent ones as 0 */
    struct peaks all, busy; /* with and without the idle workers */
};

struct node_cost {
    uint32_t node;
    double calls, exclusive;
};

struct line_cost {
    uint32_t file, line; /* the file is in the profile's `files` */
    double value;
};

/* Most metrics touch few functions, nodes and lines, so only those have an entry, in no order. */
struct metric {
    struct str name;
    const char *unit, *folder;
    bool wall_clock;   /* the format knows that it is elapsed time */
    bool time_samples; /* it counts samples of time, whose length is unknown */
    double total;
    ARRAY(struct function_cost) functions;
    ARRAY(struct node_cost) nodes;
    ARRAY(struct line_cost) lines;
    ARRAY(struct worker_cost) workers;        /* by worker; see metric_worker */
    struct map function_at, node_at, line_at; /* private; see entry_index.h for the first two */
};

/* A zeroed one is empty. */
struct profile {
    /* The format sets these: */
    bool counts_calls; /* false for samples: calls are then unknown, not 0 */
    bool uses_mpi;     /* set by the first MPI call, if the format does not know before */
    bool of_framework; /* such as PyTorch, whose threads and streams each have a job of their own */
    size_t names_of_a_worker; /* how many one may have, if that is known before it is read */
    struct problems problems; /* those of each worker are appended */
    struct buf remarks;       /* whole lines to end each summary, already safe for a terminal */

    ARRAY(struct merged_worker) workers; /* in the order in which they were added */
    size_t rank_count;
    struct function_table functions;
    ARRAY(struct presence) presence; /* by function */
    ARRAY(struct call_node) nodes;
    ARRAY(struct metric) metrics; /* in order of arrival */
    struct strtab files;          /* those that lines refer to */
    struct strtab counter_names;
    ARRAY(struct tally) counters; /* by name */

    /* Private: */
    struct strtab metric_names, folders;
    struct node_index children;
    ARRAY(uint16_t) depths;
    size_t presence_cost; /* of its sets */
    bool folded, sealed;
    struct arena arena;
};

/* The metric of this name, which is added if no worker has had it yet. NULL without memory. */
struct metric *profile_declare(struct profile *profile, struct str name, const char *unit);

/* Merges one more worker. Those of one rank must be added one after another. */
int profile_add(struct profile *profile, struct worker_profile *incoming, struct error *err);

/* Fills the empty `profile` for one worker. Called on several threads at once. */
typedef int worker_profile_reader(const void *arg, size_t index, struct worker_profile *profile,
                                  struct error *err);

/*
 * Reads workers 0 ... count - 1, as many at a time as memory= allows, and adds them in that order.
 * Fails as profile_check_memory does.
 */
int profile_read(struct profile *profile, struct env *env, size_t count,
                 worker_profile_reader *read, const void *arg, struct error *err);

size_t profile_cost(const struct profile *profile);

/* For a profile that holds so many bytes; see memory_check. */
int profile_check_memory(const struct env *env, size_t bytes, struct error *err);

/* Call when all workers are in. Adds what the profile holds to `cost`. */
int profile_seal(struct profile *profile, size_t *cost, struct error *err);

/* Divides every figure of a sealed profile, which was summed in a unit that keeps sums exact. */
void profile_divide(struct profile *profile, double divisor);

void profile_release(struct profile *profile);

/* NULL if no metric of the sealed profile has this folder. */
const struct metric *profile_metric(const struct profile *profile, const char *folder);

/* For people: what its ranks communicate in. */
static inline const char *profile_library(const struct profile *profile)
{
    return profile->of_framework && !profile->uses_mpi ? "collectives" : "MPI";
}

/* If not, there is one rank, and its threads are compared. */
static inline bool profile_compares_ranks(const struct profile *profile)
{
    return profile->rank_count > 1 || profile->of_framework;
}

/* How many are compared for imbalance. */
static inline size_t profile_peers(const struct profile *profile)
{
    return profile_compares_ranks(profile) ? profile->rank_count : profile->workers.count;
}

/* The largest of any one of those peers. */
struct peak profile_peak(const struct profile *profile, const struct peaks *peaks);

static inline const struct function_spec *profile_function(const struct profile *profile,
                                                           uint32_t function)
{
    assert(function < profile->functions.specs.count);
    return &profile->functions.specs.items[function];
}

static inline struct worker_cost metric_worker(const struct metric *metric, size_t worker)
{
    return worker < metric->workers.count ? metric->workers.items[worker] : (struct worker_cost){0};
}

/* Seconds in one unit of the metric, or 0 if it is no time. */
double metric_seconds(const struct metric *metric);

/*
 * The folder for a metric's name: "_" for each run of odd characters, and a hash where that leaves
 * nothing or is in `taken`. Adds it to `taken`, where it lives. NULL without memory.
 */
const char *metric_folder(struct strtab *taken, struct str name);

#endif
