/* The critical path in brief. */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_ROUTE_H
#define RANKFS_ANALYSIS_EFFICIENCY_ROUTE_H

#include "analysis/efficiency/efficiency.h"

/*
 * The workers that the path mainly goes through, in its order: those of the segments that are at
 * least a hundredth of the run, none twice in a row. Fills in at most `most`, and returns how many.
 */
size_t route_main_workers(const struct efficiency *efficiency, uint64_t *workers, size_t most);

/* The nanoseconds that all functions have on it. */
double route_work(const struct efficiency *efficiency);

#endif
