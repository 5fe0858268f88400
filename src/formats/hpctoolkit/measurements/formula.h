/* The formulas of computed metrics, like "min(100, max(0, 100*#27/#26))". */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_FORMULA_H
#define RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_FORMULA_H

#include "base/str.h"

#define LONGEST_FORMULA 4096
#define DEEPEST_FORMULA 64

/* Sets the value of the metric that "#index" stands for. False if there is none. */
typedef bool formula_operand(const void *arg, uint64_t index, double *value);

/*
 * Knows numbers, #n, + - * / ^, brackets, and min, max, sum and sqrt. False for anything else.
 * The value is NaN where it is undefined, as after a division by zero.
 */
bool formula_evaluate(struct str formula, formula_operand *operand, const void *arg, double *value);

#endif
