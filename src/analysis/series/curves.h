/* Each column against the step, in few enough points for a picture. One pass makes all. A memo
 * value. */
#ifndef RANKFS_ANALYSIS_SERIES_CURVES_H
#define RANKFS_ANALYSIS_SERIES_CURVES_H

#include "analysis/series/spread.h"
#include "model/series.h"
#include "run/run.h"

/* Some neighbouring steps. */
struct point {
    int64_t step; /* the first */
    struct spread means, extremes;
    bool not_finite; /* one of them has such a value */
};

struct curve {
    struct point *points;
    size_t count;
};

struct series_curves {
    const struct series *series; /* pinned */
    struct curve *columns;
};

const struct series_curves *series_curves_get(const struct scope *scope, struct error *err);

#endif
