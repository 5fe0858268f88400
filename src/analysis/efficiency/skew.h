/* The collectives in which the ranks arrived furthest apart. */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_SKEW_H
#define RANKFS_ANALYSIS_EFFICIENCY_SKEW_H

#include "analysis/causes/causes.h"

/* Fills in at most `most` rows, the largest skew first, and sets how many. */
int collectives_most_skewed(const struct causes *causes, struct collective_row *rows, size_t most,
                            size_t *count, struct error *err);

#endif
