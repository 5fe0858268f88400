#include "analysis/series/step_times.h"

#include "analysis/series/steps.h"
#include "base/map.h"

#include <stdlib.h>

#define SLOW_FACTOR 1.2 /* times the median, from which a step counts as slow */
#define LEAST_LOSS 0.05 /* of the run, as for all slowness */

enum {
    FEWEST_SLOW_STEPS = 3, /* one or two are a warm-up or a checkpoint */
    MOST_TIME_COLUMNS = 16
};

/* In the column's own unit. */
struct rank_times {
    uint32_t rank;
    uint64_t slow_steps;
    double excess, slow_own, slow_usual;
    double largest[2]; /* excesses in one step */
    /* A cumulative sum of how slow it is, which finds where that began: */
    double sum, best_sum;
    int64_t sum_start, best_start;
};

struct column_times {
    uint32_t column;
    double slowest; /* summed over the steps */
    ARRAY(struct rank_times) ranks;
    struct map places; /* from a rank to its index + 1 */
};

struct times {
    struct column_times columns[MOST_TIME_COLUMNS];
    size_t count;
};

static int by_value(const void *left, const void *right)
{
    const struct rank_value *a = left, *b = right;
    return COMPARE(a->value, b->value);
}

static void add_step(struct rank_times *own, int64_t step, double value, double usual)
{
    own->excess += value - usual;
    own->largest[1] = fmax(own->largest[1], fmin(own->largest[0], value - usual));
    own->largest[0] = fmax(own->largest[0], value - usual);
    if (value > SLOW_FACTOR * usual) {
        own->slow_steps++;
        own->slow_own += value;
        own->slow_usual += usual;
    }
    own->sum_start = own->sum > 0 ? own->sum_start : step;
    own->sum = fmax(0, own->sum + value - SLOW_FACTOR * usual);
    if (own->sum > own->best_sum) {
        own->best_sum = own->sum;
        own->best_start = own->sum_start;
    }
}

static int compare_step(void *arg, struct step_values *values, struct error *err)
{
    struct times *times = arg;
    size_t at = 0;
    while (at < times->count && times->columns[at].column != values->column)
        at++;
    if (at == MOST_TIME_COLUMNS || values->rank_count < 2)
        return 0;
    times->count = MAX(times->count, at + 1);
    struct column_times *column = &times->columns[at];
    column->column = values->column;
    array_sort(values->ranks, values->rank_count, sizeof *values->ranks, by_value);
    const double usual = values->ranks[(values->rank_count - 1) / 2].value;
    column->slowest += values->ranks[values->rank_count - 1].value;
    for (size_t i = 0; i < values->rank_count; i++) {
        uint64_t *place = map_put(&column->places, values->ranks[i].rank);
        if (!place ||
            (!*place && !ARRAY_PUSH(&column->ranks, (struct rank_times){values->ranks[i].rank})))
            return FAIL_MEMORY(err);
        *place = *place ? *place : column->ranks.count;
        add_step(&column->ranks.items[*place - 1], values->step, values->ranks[i].value, usual);
    }
    return 0;
}

static bool stands_apart(const struct rank_times *own, const struct rank_times *slowest)
{
    const double lasting = own->excess - own->largest[0] - own->largest[1];
    return own->slow_steps >= FEWEST_SLOW_STEPS && 4 * lasting > fabs(own->excess) &&
           3 * own->excess >= slowest->excess;
}

/* The slowest rank, if two thirds of all excess come from a quarter of the ranks; else NULL. */
static const struct rank_times *straggler_of(const struct column_times *column)
{
    const struct rank_times *slowest = column->ranks.items, *const end =
                                                                slowest + column->ranks.count;
    double all = 0, theirs = 0;
    size_t apart = 0;
    for (const struct rank_times *own = column->ranks.items; own != end; own++)
        slowest = own->excess > slowest->excess ? own : slowest;
    for (const struct rank_times *own = column->ranks.items; own != end; own++) {
        all += fmax(own->excess, 0);
        theirs += stands_apart(own, slowest) ? own->excess : 0;
        apart += stands_apart(own, slowest);
    }
    return stands_apart(slowest, slowest) && apart <= MAX(column->ranks.count / 4, 1) &&
                   3 * theirs >= 2 * all
               ? slowest
               : NULL;
}

static int judge(const struct times *times, const struct series *series, struct slow_ranks *out,
                 struct error *err)
{
    out->has_times = times->count > 0;
    out->run_s = series->since_1970 ? series->end - series->start : 0;
    for (const struct column_times *column = times->columns;
         column != times->columns + times->count; column++)
        out->run_s =
            fmax(out->run_s, column->slowest * series->columns.items[column->column].seconds);
    for (const struct column_times *column = times->columns;
         column != times->columns + times->count; column++) {
        const struct series_column *kind = &series->columns.items[column->column];
        const struct rank_times *slowest = straggler_of(column);
        const double lost = slowest ? slowest->excess * kind->seconds : 0;
        const bool is_work = kind->role == ROLE_WORK_TIME;
        /* A part of the step says more than the whole, and cannot be waiting. */
        if (!slowest || lost < LEAST_LOSS * out->run_s || lost <= out->lost_s * (is_work ? 0.5 : 2))
            continue;
        ranges_release(&out->ranks);
        for (size_t i = 0; i < column->ranks.count; i++) {
            const struct rank_times *own = &column->ranks.items[i];
            if (stands_apart(own, slowest) && !ranges_add(&out->ranks, own->rank, own->rank))
                return FAIL_MEMORY(err);
        }
        out->column = column->column;
        out->first_step = slowest->best_start;
        out->own_s = slowest->slow_own * kind->seconds / (double)slowest->slow_steps;
        out->usual_s = slowest->slow_usual * kind->seconds / (double)slowest->slow_steps;
        out->lost_s = lost;
        out->may_be_victim = column->ranks.count == 2 && !is_work;
    }
    return 0;
}

int slow_ranks_find(const struct scope *scope, const struct series *series, struct slow_ranks *out,
                    struct error *err)
{
    struct times times = {0};
    *out = (struct slow_ranks){0};
    int result = series_each_step(scope, series, 1U << ROLE_STEP_TIME | 1U << ROLE_WORK_TIME,
                                  compare_step, &times, err);
    if (result == 0)
        result = judge(&times, series, out, err);
    for (size_t i = 0; i < times.count; i++) {
        free(times.columns[i].ranks.items);
        map_release(&times.columns[i].places);
    }
    return result;
}
