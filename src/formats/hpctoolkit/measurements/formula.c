#include "formats/hpctoolkit/measurements/formula.h"

#include <math.h>

struct evaluation {
    struct str rest;
    formula_operand *operand;
    const void *arg;
    unsigned depth;
    bool failed;
};

static double sum(struct evaluation *e);
static double factor(struct evaluation *e);

static bool accept(struct evaluation *e, const char *token)
{
    e->rest = str_trim(e->rest);
    return !e->failed && str_take(&e->rest, token);
}

static double fail(struct evaluation *e)
{
    e->failed = true;
    return NAN;
}

static double closed(struct evaluation *e, double value)
{
    return accept(e, ")") ? value : fail(e);
}

static double add(double a, double b)
{
    return a + b;
}

static double fold_arguments(struct evaluation *e, double (*join)(double, double))
{
    double value = sum(e);
    while (accept(e, ",")) {
        const double next = sum(e);
        value = isnan(value) || isnan(next) ? NAN : join(value, next);
    }
    return closed(e, value);
}

static double number(struct evaluation *e)
{
    struct str text = {e->rest.data, 0};
    for (char last = '\0'; text.size < e->rest.size; last = text.data[text.size++]) {
        const char c = text.data[text.size];
        const bool exponent_sign = (c == '+' || c == '-') && (last == 'e' || last == 'E');
        if (!is_digit(c) && c != '.' && c != 'e' && c != 'E' && !exponent_sign)
            break;
    }
    e->rest = str_from(e->rest, text.size);
    double value;
    return str_to_double(text, &value) ? value : fail(e);
}

static double atom(struct evaluation *e)
{
    if (accept(e, "#")) {
        uint64_t index;
        double value;
        return str_take_u64(&e->rest, &index) && e->operand(e->arg, index, &value) ? value
                                                                                   : fail(e);
    }
    if (accept(e, "("))
        return closed(e, sum(e));
    if (accept(e, "min("))
        return fold_arguments(e, fmin);
    if (accept(e, "max("))
        return fold_arguments(e, fmax);
    if (accept(e, "sum("))
        return fold_arguments(e, add);
    if (accept(e, "sqrt("))
        return sqrt(closed(e, sum(e)));
    return number(e);
}

static double power(struct evaluation *e)
{
    const double base = atom(e);
    return accept(e, "^") ? pow(base, factor(e)) : base;
}

/* Every recursion passes through here. */
static double factor(struct evaluation *e)
{
    if (e->depth == DEEPEST_FORMULA)
        return fail(e);
    e->depth++;
    const double value = accept(e, "-") ? -factor(e) : power(e);
    e->depth--;
    return value;
}

static double product(struct evaluation *e)
{
    for (double value = factor(e);;) {
        if (accept(e, "*")) {
            value *= factor(e);
        } else if (accept(e, "/")) {
            const double divisor = factor(e);
            value = divisor == 0 ? NAN : value / divisor;
        } else {
            return value;
        }
    }
}

static double sum(struct evaluation *e)
{
    for (double value = product(e);;) {
        if (accept(e, "+"))
            value += product(e);
        else if (accept(e, "-"))
            value -= product(e);
        else
            return value;
    }
}

bool formula_evaluate(struct str formula, formula_operand *operand, const void *arg, double *value)
{
    struct evaluation e = {formula, operand, arg};
    const double result = sum(&e);
    *value = isfinite(result) ? result : NAN;
    return !e.failed && !str_trim(e.rest).size;
}
