/* Reads sheets in parallel, and merges them in order, within the memory budget. */
#include "model/profile.h"

#include <stdlib.h>

enum {
    LARGEST_BATCH = 128,
    LARGEST_KEPT_SHEET = 256 * 1024 /* a small one is reused, which saves most calls of malloc */
};

struct batch_of_sheets {
    struct worker_profile sheets[LARGEST_BATCH];
    size_t first, count;
};

/* While one batch is read, the one before it is merged. */
struct reading {
    struct profile *profile;
    sheet_reader *read;
    const void *arg;
    struct batch_of_sheets batches[2], *filling, *full;
    size_t largest_sheet;
};

static int merge_batch(struct reading *reading, struct error *err)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < reading->full->count; i++) {
        struct worker_profile *sheet = &reading->full->sheets[i];
        reading->largest_sheet = MAX(reading->largest_sheet, sheet_cost(sheet));
        result = profile_add(reading->profile, sheet, err);
        if (sheet_cost(sheet) > LARGEST_KEPT_SHEET)
            sheet_release(sheet);
    }
    return result;
}

static int read_step(void *arg, size_t index, struct error *err)
{
    struct reading *reading = arg;
    if (index == 0)
        return merge_batch(reading, err);
    struct worker_profile *sheet = &reading->filling->sheets[index - 1];
    sheet_clear(sheet);
    const int result = reading->read(reading->arg, reading->filling->first + index - 1, sheet, err);
    return result < 0 ? result : sheet_finish(sheet, err);
}

int profile_read(struct profile *profile, struct env *env, size_t count, sheet_reader *read,
                 const void *arg, struct error *err)
{
    struct reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return FAIL_MEMORY(err);
    reading->profile = profile;
    reading->read = read;
    reading->arg = arg;

    /* Both batches together stay under an eighth of the budget, going by the sheets so far. */
    const size_t room = (size_t)(env->options->memory / 16);
    int result = 0;
    for (size_t round = 0, next = 0; result == 0; round++) {
        reading->filling = &reading->batches[round % 2];
        reading->full = &reading->batches[1 - round % 2];
        const size_t fitting = reading->largest_sheet ? room / reading->largest_sheet : 0;
        const size_t wanted = MAX(fitting, pool_threads(env->cpus));
        reading->filling->first = next;
        reading->filling->count = MIN(MIN(wanted, LARGEST_BATCH), count - next);
        next += reading->filling->count;
        result = pool_for(env->cpus, 1 + reading->filling->count, read_step, reading, err);
        if (!reading->filling->count)
            break;
    }
    for (size_t i = 0; i < LARGEST_BATCH; i++) {
        sheet_release(&reading->batches[0].sheets[i]);
        sheet_release(&reading->batches[1].sheets[i]);
    }
    free(reading);
    return result;
}
