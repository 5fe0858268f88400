#include "analysis/causes/master.h"

#include "analysis/causes/savings.h"

#include <stdlib.h>

enum {
    LEAST_RANKS = 3,   /* of two, the one that works is as well called a straggler */
    IDLE_FRACTION = 10 /* a master has less than this part of any other rank's work */
};

static int by_work(const void *left, const void *right)
{
    return COMPARE(((const struct measured_rank *)left)->useful,
                   ((const struct measured_rank *)right)->useful);
}

bool master_find(struct master *master, const struct measured_run *run)
{
    *master = (struct master){0};
    const size_t count = run->rank_count;
    if (count < LEAST_RANKS)
        return true;
    struct measured_rank *sorted = array_new(count, sizeof *sorted);
    if (!sorted)
        return false;
    memcpy(sorted, run->ranks, count * sizeof *sorted);
    array_sort(sorted, count, sizeof *sorted, by_work);
    const struct measured_rank *usual = &sorted[count / 2];
    master->most_work = (double)usual->useful + run->runtime * LEAST_LOSS;
    for (size_t r = 0; r < count; r++)
        if (run->ranks[r].useful < sorted[1].useful / IDLE_FRACTION)
            master->rank = &run->ranks[r];
    free(sorted);
    return true;
}
