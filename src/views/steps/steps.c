#include "views/steps/views.h"

#include "views/svg/heatmap.h"

#include <math.h>
#include <stdlib.h>

static void step_row(const struct trace *trace, const struct step_cost *row, struct table *out)
{
    table_i64(out, row->number);
    table_u64(out, row->rank);
    table_i64(out, row->start);
    table_real(out, (double)(row->end - row->start) / 1e9);
    table_real(out, (double)(row->end - row->start - row->waiting) / 1e9);
    table_real(out, (double)row->waiting / 1e9);
    table_real(out, round(row->caused) / 1e9);
    if (row->function != STRTAB_NONE)
        table_str(out, strtab_get(&trace->names, row->function));
    table_end_row(out);
}

int steps_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"step", COLUMN_I64},
                                            {"rank", COLUMN_U64},
                                            {"start_ns", COLUMN_I64},
                                            {"seconds", COLUMN_REAL},
                                            {"work_s", COLUMN_REAL},
                                            {"wait_s", COLUMN_REAL},
                                            {"caused_s", COLUMN_REAL},
                                            {"function"},
                                            {0}};
    const struct step_costs *costs = table_keep(out, step_costs_get(scope, err));
    if (!costs)
        return error_code(err);
    table_columns(out, columns);
    for (uint64_t i; table_next_part(out, costs->rows.count, &i);)
        step_row(costs->efficiency->timeline->trace, &costs->rows.items[i], out);
    return 0;
}

static bool begins_step(const struct step_cost *rows, size_t i)
{
    return i == 0 || rows[i].number != rows[i - 1].number;
}

static void draw(const struct step_costs *costs, uint32_t *ranks, uint32_t *steps, struct buf *out)
{
    const struct timeline *timeline = costs->efficiency->timeline;
    const struct step_cost *rows = costs->rows.items;
    struct heatmap map = {
        .title = "Waiting caused, by step",
        .subtitle = "How long the other ranks wait, in all, for each rank's work.",
        .if_empty = costs->rows.count ? "No rank makes another wait." : "The trace has no steps.",
        .rows = {"rank", timeline->worker_count, ranks},
        .columns = {"step", 0, steps},
        .format = human_seconds,
        .linear = true};
    for (size_t i = 0; i < timeline->worker_count; i++)
        ranks[i] = timeline->trace->workers[timeline->workers[i]].id.rank;
    for (size_t i = 0; i < costs->rows.count; i++)
        if (begins_step(rows, i))
            steps[map.columns.count++] = (uint32_t)MIN(rows[i].number, UINT32_MAX);
    for (size_t i = 0, columns = 0; i < costs->rows.count; i++) {
        columns += begins_step(rows, i);
        size_t row;
        BISECT(row, map.rows.count, ranks[row] < rows[i].rank);
        heatmap_add(&map, row, columns - 1, rows[i].caused / 1e9);
    }
    heatmap_svg(&map, out);
    heatmap_release(&map);
}

void steps_svg(const struct step_costs *costs, struct buf *out)
{
    uint32_t *ranks = array_new(costs->efficiency->timeline->worker_count, sizeof *ranks);
    uint32_t *steps = array_new(costs->rows.count, sizeof *steps);
    if (ranks && steps)
        draw(costs, ranks, steps, out);
    else
        out->failed = true;
    free(ranks);
    free(steps);
}
