/* Reads workers' profiles in parallel, and merges them in order, within the memory budget. */
#include "model/profile/profile.h"

#include <stdlib.h>

enum {
    LARGEST_BATCH = 128,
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
    size_t largest;
};

static int merge_batch(struct reading *reading, struct error *err)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < reading->full->count; i++) {
        struct worker_profile *incoming = &reading->full->workers[i];
        reading->largest = MAX(reading->largest, worker_profile_cost(incoming));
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

int profile_read(struct profile *profile, struct env *env, size_t count,
                 worker_profile_reader *read, const void *arg, struct error *err)
{
    struct reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return FAIL_MEMORY(err);
    reading->profile = profile;
    reading->read = read;
    reading->arg = arg;

    /* Both batches together stay under an eighth of the budget, going by the workers so far. */
    const size_t room = (size_t)(env->options->memory / 16);
    int result = 0;
    for (size_t round = 0, next = 0; result == 0; round++) {
        reading->filling = &reading->batches[round % 2];
        reading->full = &reading->batches[1 - round % 2];
        const size_t fitting = reading->largest ? room / reading->largest : 0;
        const size_t wanted = MAX(fitting, pool_threads(env->cpus));
        reading->filling->first = next;
        reading->filling->count = MIN(MIN(wanted, LARGEST_BATCH), count - next);
        next += reading->filling->count;
        result = pool_for(env->cpus, 1 + reading->filling->count, read_step, reading, err);
        if (!reading->filling->count)
            break;
    }
    for (size_t i = 0; i < LARGEST_BATCH; i++) {
        worker_profile_release(&reading->batches[0].workers[i]);
        worker_profile_release(&reading->batches[1].workers[i]);
    }
    free(reading);
    return result;
}
