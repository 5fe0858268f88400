/* Each column of a series over all selected ranks, and where it stops being finite. A memo value.
 */
#ifndef RANKFS_ANALYSIS_SERIES_SUMMARY_H
#define RANKFS_ANALYSIS_SERIES_SUMMARY_H

#include "analysis/series/not_finite.h"
#include "analysis/series/spread.h"
#include "run/run.h"

#define NO_RANK_APART UINT32_MAX

struct column_summary {
    struct spread spread;
    uint64_t not_finite;
    /* A rank whose mean is far from those of all others, which lie close together. */
    uint32_t apart;
    double apart_mean, others_mean;
};

struct series_summary {
    const struct series *series; /* pinned */
    struct column_summary *columns;
    uint64_t rows;
    struct ranges ranks;
    struct breakdown breakdown;
};

const struct series_summary *series_summary_get(const struct scope *scope, struct error *err);

#endif
