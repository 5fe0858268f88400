/* The mean and the extremes of finite values that come from many ranks. */
#ifndef RANKFS_ANALYSIS_SERIES_SPREAD_H
#define RANKFS_ANALYSIS_SERIES_SPREAD_H

#include <math.h>
#include <stdint.h>

/* A zeroed one is empty. Of ranks with the same extreme, it keeps the first. */
struct spread {
    uint64_t count;
    long double sum; /* which doubles cannot overflow */
    double min, max;
    uint32_t min_rank, max_rank;
};

static inline void spread_add(struct spread *spread, uint32_t rank, double value)
{
    if (!spread->count || value < spread->min) {
        spread->min = value;
        spread->min_rank = rank;
    }
    if (!spread->count || value > spread->max) {
        spread->max = value;
        spread->max_rank = rank;
    }
    spread->count++;
    spread->sum += value;
}

/* NaN if it is empty. */
static inline double spread_mean(const struct spread *spread)
{
    return spread->count ? (double)(spread->sum / (long double)spread->count) : NAN;
}

#endif
