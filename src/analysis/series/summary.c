#include "analysis/series/summary.h"

#include "formats/format.h"

#include <stdlib.h>

/* A rank stands apart by a fifth of the others' mean, and by three times their whole range. */
#define LEAST_DISTANCE 0.2
#define LEAST_RANGES 3

enum {
    FEWEST_TO_COMPARE = 3
};

/* One column, for each rank that has it. */
struct by_rank {
    ARRAY(struct finiteness) finiteness;
    ARRAY(double) sums;
};

struct pass {
    struct series_summary *summary;
    struct by_rank *columns;
};

static int add_row(void *arg, const struct series_worker *worker, const struct series_row *row,
                   struct error *err)
{
    const struct pass *pass = arg;
    const uint32_t rank = worker->id.rank;
    struct str cells = row->cells;
    for (struct series_cell cell; series_cell_take(worker, &cells, &cell);) {
        struct column_summary *column = &pass->summary->columns[cell.column];
        struct by_rank *ranks = &pass->columns[cell.column];
        if (!cell.is_number)
            continue;
        if ((!ranks->sums.count || ranks->finiteness.items[ranks->sums.count - 1].rank != rank) &&
            !(ARRAY_PUSH(&ranks->finiteness, (struct finiteness){rank}) &&
              ARRAY_PUSH(&ranks->sums, 0)))
            return FAIL_MEMORY(err);
        finiteness_add(&ranks->finiteness.items[ranks->sums.count - 1], row->at,
                       isfinite(cell.value));
        if (isfinite(cell.value)) {
            spread_add(&column->spread, rank, cell.value);
            ranks->sums.items[ranks->sums.count - 1] += cell.value;
        } else {
            column->not_finite++;
        }
    }
    pass->summary->rows++;
    return 0;
}

static struct spread means_without(const struct by_rank *ranks, uint32_t left_out)
{
    struct spread means = {0};
    for (size_t i = 0; i < ranks->sums.count; i++) {
        const struct finiteness *own = &ranks->finiteness.items[i];
        if (own->finite && own->rank != left_out)
            spread_add(&means, own->rank, ranks->sums.items[i] / (double)own->finite);
    }
    return means;
}

static void find_rank_apart(struct column_summary *column, const struct by_rank *ranks)
{
    const struct spread all = means_without(ranks, NO_RANK_APART);
    for (int highest = 0; all.count >= FEWEST_TO_COMPARE && highest <= 1; highest++) {
        const uint32_t rank = highest ? all.max_rank : all.min_rank;
        const struct spread others = means_without(ranks, rank);
        const double gap = highest ? all.max - others.max : others.min - all.min;
        if (gap > LEAST_RANGES * (others.max - others.min) &&
            gap > LEAST_DISTANCE * fabs(spread_mean(&others))) {
            column->apart = rank;
            column->apart_mean = highest ? all.max : all.min;
            column->others_mean = spread_mean(&others);
        }
    }
}

static int judge_column(const struct pass *pass, uint32_t index, struct error *err)
{
    struct series_summary *summary = pass->summary;
    const struct by_rank *ranks = &pass->columns[index];
    const enum column_role role = summary->series->columns.items[index].role;
    summary->columns[index].apart = NO_RANK_APART;
    if (role == ROLE_STEP || role == ROLE_CLOCK || role == ROLE_IDENTITY)
        return 0;
    /* Means over different parts of the run cannot be compared. */
    if (!summary->columns[index].not_finite)
        find_rank_apart(&summary->columns[index], ranks);
    return breakdown_offer(&summary->breakdown, index, ranks->finiteness.items, ranks->sums.count,
                           err);
}

static int build_summary(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct series_summary *summary = value;
    const struct series *series = summary->series = scope->run->format->series(scope, err);
    if (!series)
        return error_code(err);
    struct pass pass = {summary, array_new(series->columns.count, sizeof *pass.columns)};
    summary->columns = array_new(series->columns.count, sizeof *summary->columns);
    int result = pass.columns && summary->columns ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < series->worker_count; i++) {
        const struct series_worker *worker = &series->workers[i];
        if (selection_has_rank(scope->selection, worker->id.rank))
            result = ranges_add(&summary->ranks, worker->id.rank, worker->id.rank)
                         ? series_each_row(scope->env, worker, add_row, &pass, err)
                         : FAIL_MEMORY(err);
    }
    for (uint32_t i = 0; pass.columns && i < series->columns.count; i++) {
        if (result == 0)
            result = judge_column(&pass, i, err);
        free(pass.columns[i].finiteness.items);
        free(pass.columns[i].sums.items);
    }
    free(pass.columns);
    *cost = series->columns.count * sizeof *summary->columns;
    return result;
}

static void release_summary(void *value)
{
    struct series_summary *summary = value;
    free(summary->columns);
    ranges_release(&summary->ranks);
    ranges_release(&summary->breakdown.ranks);
    memo_put(summary->series);
}

const struct series_summary *series_summary_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct series_summary), build_summary,
                                          release_summary};
    return scope_memo(scope, &type, err);
}
