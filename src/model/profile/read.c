/* Reads workers' profiles in parallel, and merges them in order, within the memory budget. */
#include "model/profile/profile.h"

#include "run/memory_limit.h"

#include <stdlib.h>

enum {
    LARGEST_BATCH = 128,
    COST_OF_A_NAME = 300,             /* in a worker's profile, roughly */
    LARGEST_KEPT_PROFILE = 256 * 1024 /* a small one is reused, which saves most calls of malloc */
};

struct batch {
    struct worker_profile workers[LARGEST_BATCH];
    size_t first, count;
};

/* While one batch is read, the one before it is merged. */
struct reading {
    struct profile *profile;
    worker_profile_reader *read;
    const void *arg;
    struct batch batches[2], *filling, *full;
};

static int merge_batch(struct reading *reading, struct error *err)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < reading->full->count; i++) {
        struct worker_profile *incoming = &reading->full->workers[i];
        result = profile_add(reading->profile, incoming, err);
        if (worker_profile_cost(incoming) > LARGEST_KEPT_PROFILE)
            worker_profile_release(incoming);
    }
    return result;
}

static int read_step(void *arg, size_t index, struct error *err)
{
    struct reading *reading = arg;
    if (index == 0)
        return merge_batch(reading, err);
    struct worker_profile *incoming = &reading->filling->workers[index - 1];
    worker_profile_clear(incoming);
    const int result =
        reading->read(reading->arg, reading->filling->first + index - 1, incoming, err);
    return result < 0 ? result : worker_profile_finish(incoming, err);
}

/*
 * Both batches together stay under an eighth of the budget, going by the workers so far. To keep
 * the threads busy they may take a quarter. Still larger workers are read and merged in turns.
 */
static size_t batch_size(const struct reading *reading, const struct env *env, size_t largest)
{
    const size_t memory = (size_t)env->options->memory, threads = pool_threads(env->cpus);
    if (!largest)
        return threads;
    if (largest > memory / 8)
        return !reading->full->count;
    return MAX(memory / 16 / largest, MIN(memory / 8 / largest, threads));
}

static int read_all(struct reading *reading, struct env *env, size_t count, struct error *err)
{
    const size_t guess = reading->profile->names_of_a_worker * COST_OF_A_NAME;
    for (size_t round = 0, next = 0, largest = 0;; round++) {
        struct batch *filling = reading->filling = &reading->batches[round % 2];
        reading->full = &reading->batches[1 - round % 2];
        const size_t wanted = largest
                                  ? batch_size(reading, env, largest)
                                  : MIN(batch_size(reading, env, guess), pool_threads(env->cpus));
        filling->first = next;
        filling->count = MIN(MIN(wanted, LARGEST_BATCH), count - next);
        next += filling->count;
        memory_trim(env, largest ? largest : guess);
        if (pool_for(env->cpus, 1 + filling->count, read_step, reading, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < filling->count; i++)
            largest = MAX(largest, worker_profile_cost(&filling->workers[i]));
        /* The merged profile will have all that the largest worker has. */
        if (profile_check_memory(env, MAX(profile_cost(reading->profile), largest) + largest, err) <
            0)
            return error_code(err);
        if (next == count && !filling->count)
            return 0;
    }
}

int profile_read(struct profile *profile, struct env *env, size_t count,
                 worker_profile_reader *read, const void *arg, struct error *err)
{
    struct reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return FAIL_MEMORY(err);
    reading->profile = profile;
    reading->read = read;
    reading->arg = arg;
    const int result = read_all(reading, env, count, err);
    for (size_t i = 0; i < LARGEST_BATCH; i++) {
        worker_profile_release(&reading->batches[0].workers[i]);
        worker_profile_release(&reading->batches[1].workers[i]);
    }
    free(reading);
    return result;
}
