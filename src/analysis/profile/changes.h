/* The functions that changed most from the first run of a comparison. */
#ifndef RANKFS_ANALYSIS_PROFILE_CHANGES_H
#define RANKFS_ANALYSIS_PROFILE_CHANGES_H

#include "analysis/profile/comparison.h"

enum {
    MOST_CHANGES = 10
};

/* A function in the run where it is farthest from the first run. */
struct change {
    const struct function_spec *function;
    size_t column;
    double before, after;
};

/* Fills `top` with the largest first, and returns how many there are. Its last item is scratch. */
size_t changes_find(const struct compared_metric *metric,
                    struct change top[static MOST_CHANGES + 1]);

#endif
