/* A series step by step: each column over the selected ranks. It is sorted on disk if need be. */
#ifndef RANKFS_ANALYSIS_SERIES_STEPS_H
#define RANKFS_ANALYSIS_SERIES_STEPS_H

#include "analysis/series/spread.h"
#include "model/series.h"
#include "run/run.h"

struct rank_value {
    uint32_t rank;
    double value; /* the mean, if it has several in the step */
};

/* The finite values of one column in one step. */
struct step_values {
    int64_t step;
    uint32_t column;
    struct spread spread;
    uint64_t not_finite;      /* how many others there are */
    struct rank_value *ranks; /* ascending; the visitor may reorder them */
    size_t rank_count;
};

/* Goes by step, and then by column, through those with one of the roles in the set. */
typedef int step_visitor(void *arg, struct step_values *values, struct error *err);
int series_each_step(const struct scope *scope, const struct series *series, unsigned roles,
                     step_visitor *visit, void *arg, struct error *err);

/* What is kept of that: plain data without padding. The numbers are NaN if `ranks` is 0. */
struct step_record {
    int64_t step;
    uint64_t not_finite;
    double mean, min, max;
    uint32_t column, ranks, min_rank, max_rank;
};

/* All of those, but for the step's own column, as one stream. A memo value. */
struct series_steps {
    const struct series *series; /* pinned */
    struct streams streams;
};

const struct series_steps *series_steps_get(const struct scope *scope, struct error *err);

static inline size_t series_steps_parts(const struct series_steps *steps)
{
    return steps->streams.items->span_count;
}

/* Visits the records of one part. */
int series_steps_read(struct env *env, const struct series_steps *steps, size_t part,
                      void (*visit)(void *arg, const struct step_record *record), void *arg,
                      struct error *err);

#endif
