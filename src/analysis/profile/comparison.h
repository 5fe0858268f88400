/* The profiles of several runs side by side: each function's exclusive value in each. */
#ifndef RANKFS_ANALYSIS_PROFILE_COMPARISON_H
#define RANKFS_ANALYSIS_PROFILE_COMPARISON_H

#include "model/profile/profile.h"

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
    double sum;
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
};

/* A zeroed one is empty. It keeps nothing of the profiles, so only one need be in memory. */
struct comparison {
    ARRAY(const char *) runs; /* their names */
    ARRAY(struct compared_metric) metrics;
    struct problems problems; /* of all the profiles */

    /* Private: */
    struct function_table functions;
    struct strtab keys, stems;
    struct arena arena;
};

int comparison_add(struct comparison *comparison, struct str run, const struct profile *profile,
                   struct error *err);

/* No table gets one of the `taken` names, which end with NULL and have no extension. */
int comparison_seal(struct comparison *comparison, const char *const *taken, size_t *cost,
                    struct error *err);

void comparison_release(struct comparison *comparison);

#endif
