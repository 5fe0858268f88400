#include "analysis/profile/changes.h"

#include "analysis/profile/hotspots.h"

#include <math.h>

static double size_of(const struct change *change)
{
    return fabs(change->after - change->before);
}

/* A job counts once, unless the base is a second record too. */
static bool is_compared(const struct comparison *comparison, const struct compared_metric *metric,
                        size_t column)
{
    return column != metric->base && (!column_run(comparison, metric, column)->repeats ||
                                      column_run(comparison, metric, metric->base)->repeats);
}

size_t first_compared(const struct comparison *comparison, const struct compared_metric *metric)
{
    size_t column = 0;
    while (column < metric->columns.count && !is_compared(comparison, metric, column))
        column++;
    return column;
}

static double busy_in(const struct compared_function *row, size_t column)
{
    size_t next;
    BISECT(next, row->value_count, row->values[next].column < column);
    return compared_value_in(row, column, &next).busy;
}

static struct change largest_change(const struct comparison *comparison,
                                    const struct compared_metric *metric,
                                    const struct compared_function *row)
{
    const double before = busy_in(row, metric->base);
    struct change largest = {row->function, metric->base, before, before};
    for (size_t column = 0, next = 0; column < metric->columns.count; column++) {
        const struct change change = {row->function, column, before,
                                      compared_value_in(row, column, &next).busy};
        if (size_of(&change) > size_of(&largest) && is_compared(comparison, metric, column))
            largest = change;
    }
    return largest;
}

size_t changes_find(const struct comparison *comparison, const struct compared_metric *metric,
                    struct change top[static MOST_CHANGES + 1])
{
    size_t count = 0;
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct change change =
            largest_change(comparison, metric, &metric->functions.items[i]);
        if (change.column == metric->base || change.function->overlaps)
            continue;
        size_t at = count;
        for (; at > 0 && size_of(&change) > size_of(&top[at - 1]); at--)
            top[at] = top[at - 1];
        top[at] = change;
        count = MIN(count + 1, MOST_CHANGES);
    }
    return count;
}

static struct change first_of_program(const struct change *top, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct change change = top[i];
        change.outdone = i > 0;
        if (!is_outside_run(change.function->call.kind))
            return change;
    }
    return top[0];
}

const struct compared_metric *main_change(const struct comparison *comparison, struct change *out)
{
    for (size_t i = 0; i <= comparison->metrics.count; i++) {
        const struct compared_metric *metric =
            i ? &comparison->metrics.items[i - 1] : &comparison->seconds;
        const size_t other = first_compared(comparison, metric);
        if (other == metric->columns.count ||
            metric->columns.items[metric->base].run != comparison->base)
            continue;
        struct change top[MOST_CHANGES + 1];
        const size_t count = changes_find(comparison, metric, top);
        *out = count ? first_of_program(top, count) : (struct change){.column = other};
        return metric;
    }
    return NULL;
}

const struct finding *cause_of_waiting(const struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->findings.count; i++) {
        const struct finding *finding = &evidence->findings.items[i];
        if (finding_is_slowness(finding) || finding->kind == FINDING_NONE)
            return finding;
    }
    return NULL;
}

static struct str bare_name(const char *function)
{
    const struct function_spec spec = function_of_timer(str_of(function));
    return function_bare_name(&spec);
}

bool is_same_cause(const struct finding *a, const struct finding *b)
{
    assert(finding_is_slowness(a) && finding_is_slowness(b));
    if (a->kind == FINDING_TRANSFER || b->kind == FINDING_TRANSFER)
        return a->kind == b->kind;
    if (a->function && b->function && !str_equal(bare_name(a->function), bare_name(b->function)))
        return false;
    /* Work that is uneven all over falls on other ranks when their number changes. */
    return (a->kind == FINDING_IMBALANCE && b->kind == FINDING_IMBALANCE) ||
           ranges_equal(&a->ranks, &b->ranks);
}
