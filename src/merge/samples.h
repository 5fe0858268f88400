/*
 * Each span offers one place for a cut: at its sample, the key of a record that was picked at
 * random. Samples follow the records' density, even where thousands of spans cover the same moment.
 *
 * A source's samples are in order, and weights are known as running sums. So the place at which all
 * sources together reach some weight can be found by halving, without a visit to every span.
 */
#ifndef RANKFS_MERGE_SAMPLES_H
#define RANKFS_MERGE_SAMPLES_H

#include "merge/cuts.h"

struct samples {
    const struct merge_plan *plan;
    const struct span_range *ranges; /* by source: the spans that count */
    struct weights weights;
};

/* The weight of a source's spans from the start of its range up to `end`. */
uint64_t samples_weigh(const struct samples *samples, size_t source, size_t end);

/*
 * Takes samples in the order of the merge until they weigh at least `weight`, or none is left. Sets
 * `next`, by source, to the first span that was not taken.
 */
int samples_select(const struct samples *samples, uint64_t weight, size_t *next, struct error *err);

/*
 * Fills `cuts` with the samples that come next after `first`, `first + step`, ... have been taken,
 * or with the end of the plan's window.
 */
int samples_list(const struct samples *samples, uint64_t first, uint64_t step, struct cut *cuts,
                 size_t count, struct error *err);

#endif
