#include "analysis/hpctoolkit/formulas.h"

#include "formats/hpctoolkit/measurements/formula.h"

#include <math.h>
#include <stdlib.h>

struct operands {
    const struct hpc_formula *formula;
    const struct metric **metrics; /* by operand; NULL for one without values */
    struct map costs;              /* from an operand and a function to its cost's index */
    uint32_t function;             /* the one being evaluated, or WHOLE_RUN */
    bool inclusive;
    formula_visitor *visit;
    void *arg;
};

#define WHOLE_RUN UINT32_MAX

static bool operand_value(const void *arg, uint64_t index, double *value)
{
    const struct operands *operands = arg;
    uint64_t at = 0;
    while (operands->formula->operands.items[at].index != index)
        at++;
    const struct metric *metric = operands->metrics[at];
    const uint64_t *place = map_find(&operands->costs, at << 32 | operands->function);
    if (operands->function == WHOLE_RUN) {
        *value = metric ? metric->total : 0;
    } else {
        const struct function_cost *cost =
            metric && place ? &metric->functions.items[*place] : NULL;
        *value = !cost ? 0 : operands->inclusive ? cost->inclusive : cost->exclusive;
    }
    return true;
}

static double evaluate(struct operands *operands, uint32_t function, bool inclusive)
{
    operands->function = function;
    operands->inclusive = inclusive;
    double value;
    return formula_evaluate(str_of(operands->formula->text), operand_value, operands, &value)
               ? value
               : NAN;
}

static void visit_function(struct operands *operands, const struct profile *profile,
                           uint32_t function)
{
    struct formula_value value = {
        operands->formula, function == WHOLE_RUN ? NULL : profile_function(profile, function)};
    value.exclusive = evaluate(operands, function, false);
    value.inclusive = evaluate(operands, function, true);
    operands->visit(operands->arg, &value);
}

static const struct metric *metric_named(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (str_is(profile->metrics.items[i].name, name))
            return &profile->metrics.items[i];
    return NULL;
}

/* Marks in `touched` the functions that some operand has a value for. */
static bool index_costs(struct operands *operands, const struct profile *profile, bool *touched)
{
    for (uint64_t i = 0; i < operands->formula->operands.count; i++) {
        const struct metric *metric =
            metric_named(profile, operands->formula->operands.items[i].metric);
        operands->metrics[i] = metric;
        for (size_t j = 0; metric && j < metric->functions.count; j++) {
            const uint32_t function = metric->functions.items[j].function;
            uint64_t *place = map_put(&operands->costs, i << 32 | function);
            if (!place)
                return false;
            *place = j;
            touched[function] = true;
        }
    }
    return true;
}

static bool visit_formula(const struct hpc_formula *formula, const struct profile *profile,
                          formula_visitor *visit, void *arg)
{
    const size_t count = profile->functions.specs.count;
    struct operands operands = {formula,
                                array_new(formula->operands.count, sizeof *operands.metrics),
                                .visit = visit, .arg = arg};
    bool *touched = array_new(count, sizeof *touched);
    const bool ok = operands.metrics && touched && index_costs(&operands, profile, touched);
    if (ok)
        visit_function(&operands, profile, WHOLE_RUN);
    for (uint32_t i = 0; ok && i < count; i++)
        if (touched[i])
            visit_function(&operands, profile, i);
    free(touched);
    free(operands.metrics);
    map_release(&operands.costs);
    return ok;
}

int formulas_evaluate(const struct hpc_profile *profile, formula_visitor *visit, void *arg,
                      struct error *err)
{
    const struct hpc_scan *scan = profile->symbols->scan;
    for (size_t i = 0; i < scan->formulas.count; i++)
        if (scan->formulas.items[i].understood &&
            !visit_formula(&scan->formulas.items[i], &profile->profile, visit, arg))
            return FAIL_MEMORY(err);
    return 0;
}
