/* Every assumption, and every reason why a value is unknown, in words. Private to this folder. */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_CAVEATS_H
#define RANKFS_ANALYSIS_EFFICIENCY_CAVEATS_H

#include "analysis/efficiency/assessment.h"

/* What takes less than this share of the ranks' time does not change a printed percentage. */
#define NEGLIGIBLE_SHARE 0.01

/* Sets of quantities. */
enum {
    USEFUL = 1 << AVG_USEFUL | 1 << AVG_RANK_USEFUL | 1 << MAX_USEFUL,
    PATH = 1 << CRITICAL_PATH,
    PATHS = PATH | 1 << PROCESS_PATH,
    OUTSIDE = 1 << OUTSIDE_OPENMP,
    TOTAL = 1 << RUNTIME,
    EVERYTHING = (1 << QUANTITY_COUNT) - 1
};

/* Adds a caveat, and lowers the basis of those quantities to `basis`. */
PRINTF_LIKE(4, 5)
void add_caveat(struct assessment *assessment, enum basis basis, unsigned quantities,
                const char *format, ...);

/* communication.c: those about messages, collectives and one-sided calls. */
void check_communication(struct assessment *assessment);

/* Of the time of all ranks. */
static inline double share_of_run(const struct assessment *a, int64_t ns)
{
    return (double)ns / (a->values[RUNTIME].value * (double)a->walk->rank_count);
}

/* The name of the longest call that was counted, which there must be. */
static inline const char *longest_call(const struct assessment *a, const struct call_sum *sum)
{
    return strtab_get(&a->walk->trace->names, sum->name).data;
}

#endif
