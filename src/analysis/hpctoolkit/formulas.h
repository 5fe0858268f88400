/* Computed metrics are ratios, which no tree can add up. They are evaluated on sums instead. */
#ifndef RANKFS_ANALYSIS_HPCTOOLKIT_FORMULAS_H
#define RANKFS_ANALYSIS_HPCTOOLKIT_FORMULAS_H

#include "formats/hpctoolkit/profile/profile.h"

struct formula_value {
    const struct hpc_formula *formula;
    const struct function_spec *function; /* NULL for the whole run */
    double exclusive, inclusive;          /* NaN where the formula has no value */
};

typedef void formula_visitor(void *arg, const struct formula_value *value);

/* Visits each formula that is understood: for the whole run, then for each function it concerns. */
int formulas_evaluate(const struct hpc_profile *profile, formula_visitor *visit, void *arg,
                      struct error *err);

#endif
