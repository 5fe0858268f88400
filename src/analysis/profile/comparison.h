/* The profiles of several runs side by side: each function's exclusive value in each. */
#ifndef RANKFS_ANALYSIS_PROFILE_COMPARISON_H
#define RANKFS_ANALYSIS_PROFILE_COMPARISON_H

#include "model/profile/profile.h"
#include "run/run.h"

#define SECONDS_METRIC "seconds"

struct compared_run {
    const char *name;
    const struct run *run; /* borrowed */
    bool repeats;          /* it is a second record of a job that an earlier one stands for */
};

struct compared_value {
    uint32_t function; /* in the comparison's `functions` */
    uint32_t column;
    double exclusive;
    double busy; /* without what idle workers spent */
};

struct compared_column {
    uint32_t run;
    double total, busy;
};

struct compared_function {
    const struct function_spec *function;
    const struct compared_value *values; /* by column; only those of runs that have it */
    size_t value_count;
    double sum; /* of the leading columns */
};

/* A function's value in each column in turn: `next` starts at 0, and `column` counts up from 0. */
struct compared_value compared_value_in(const struct compared_function *row, size_t column,
                                        size_t *next);

/* The runs that have a metric of one name and unit. */
struct compared_metric {
    struct metric metric; /* only its name and unit, and as its folder the table's file name */
    ARRAY(struct compared_column) columns;
    ARRAY(struct compared_value) values;
    ARRAY(struct compared_function) functions; /* once sealed; the largest sum first */

    /* Once sealed: */
    size_t base;    /* the base's column; else that of a run beside the base, or else 0 */
    size_t leading; /* the columns of runs without TRAIT_SECONDARY; all if there is none */
};

/* A zeroed one is empty. It keeps nothing of the profiles, so only one need be in memory. */
struct comparison {
    ARRAY(struct compared_run) runs;
    size_t base; /* the run that the others are compared with; set it before sealing */
    ARRAY(struct compared_metric) metrics;
    /* Each run's main time, whatever its tool calls that, by the functions' bare names. */
    struct compared_metric seconds;
    bool joins_metrics;       /* so `seconds` compares runs that no one of the metrics does */
    struct problems problems; /* of all the profiles */

    /* Private: */
    struct function_table functions;
    struct strtab keys, stems;
    struct strtab labels;     /* of the functions of runs without TRAIT_SECONDARY */
    ARRAY(uint32_t) labelled; /* by label: the first such function */
    size_t timed;             /* the metric of the last column in `seconds` */
    struct arena arena;
};

/* Those with TRAIT_SECONDARY must come last. The name is copied. */
int comparison_add(struct comparison *comparison, struct compared_run run,
                   const struct profile *profile, struct error *err);

/* No table gets one of the `taken` names, which end with NULL and have no extension. */
int comparison_seal(struct comparison *comparison, const char *const *taken, size_t *cost,
                    struct error *err);

static inline const struct compared_run *
column_run(const struct comparison *comparison, const struct compared_metric *metric, size_t column)
{
    assert(column < metric->columns.count);
    return &comparison->runs.items[metric->columns.items[column].run];
}

void comparison_release(struct comparison *comparison);

#endif
