#include "analysis/series/curves.h"

#include "analysis/series/steps.h"

#include <stdlib.h>

enum {
    MOST_POINTS = 360,
    POINTS_OF_ALL = 64 * 1024 /* with many columns, each gets fewer */
};

struct pass {
    struct series_curves *curves;
    size_t most_points;
    double first_step, steps_per_point;
    bool failed;
};

static size_t place_of(const struct pass *pass, int64_t step)
{
    return (size_t)fmin(fmax(((double)step - pass->first_step) / pass->steps_per_point, 0),
                        (double)pass->most_points);
}

static void add_record(void *arg, const struct step_record *record)
{
    struct pass *pass = arg;
    struct curve *curve = &pass->curves->columns[record->column];
    if (!curve->points)
        curve->points = array_new(pass->most_points, sizeof *curve->points);
    pass->failed |= !curve->points;
    if (!curve->points)
        return;
    if (!curve->count ||
        (curve->count < pass->most_points &&
         place_of(pass, curve->points[curve->count - 1].step) != place_of(pass, record->step)))
        curve->points[curve->count++].step = record->step;
    struct point *point = &curve->points[curve->count - 1];
    point->not_finite |= record->not_finite != 0;
    if (record->ranks) {
        spread_add(&point->means, 0, record->mean);
        spread_add(&point->extremes, record->min_rank, record->min);
        spread_add(&point->extremes, record->max_rank, record->max);
    }
}

static int build_curves(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct series_curves *curves = value;
    const struct series_steps *steps = series_steps_get(scope, err);
    if (!steps)
        return error_code(err);
    const struct scan *scan = &steps->streams.items->scan;
    const size_t columns = steps->series->columns.count;
    struct pass pass = {curves, MIN(POINTS_OF_ALL / (columns + 1), MOST_POINTS),
                        (double)scan->earliest};
    pass.steps_per_point =
        fmax(((double)scan->key - pass.first_step + 1) / (double)pass.most_points, 1);
    curves->series = memo_hold(steps->series);
    curves->columns = array_new(columns, sizeof *curves->columns);
    int result = curves->columns ? 0 : FAIL_MEMORY(err);
    for (size_t part = 0; result == 0 && part < series_steps_parts(steps); part++)
        result = series_steps_read(scope->env, steps, part, add_record, &pass, err);
    memo_put(steps);
    *cost = columns * pass.most_points * sizeof(struct point);
    return result == 0 && pass.failed ? FAIL_MEMORY(err) : result;
}

static void release_curves(void *value)
{
    struct series_curves *curves = value;
    for (size_t i = 0; curves->columns && i < curves->series->columns.count; i++)
        free(curves->columns[i].points);
    free(curves->columns);
    memo_put(curves->series);
}

const struct series_curves *series_curves_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct series_curves), build_curves,
                                          release_curves};
    return scope_memo(scope, &type, err);
}
