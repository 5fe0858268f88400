/* all.tsv: every rank's rows under the union of their columns. Numbers keep their own digits. */
#include "views/series/views.h"

#include "base/escape.h"
#include "base/hash.h"
#include "formats/format.h"
#include "merge/merge.h"
#include "model/series.h"

#include <stdlib.h>

struct view {
    const struct series *series; /* pinned */
};

static void write_row(const struct series *series, const struct series_worker *worker,
                      struct str packed, struct series_cell *cells, struct buf *out)
{
    memset(cells, 0, series->columns.count * sizeof *cells);
    for (struct series_cell cell; series_cell_take(worker, &packed, &cell);)
        cells[cell.column] = cell;
    buf_u64(out, worker->id.rank);
    for (size_t i = 0; i < series->columns.count; i++) {
        buf_char(out, '\t');
        if (cells[i].is_number)
            buf_str_add(out, cells[i].text);
        else
            escape_cell(out, cells[i].text);
    }
    buf_char(out, '\n');
}

static int render(const void *arg, const struct source_span *input, struct items *items,
                  struct error *err)
{
    const struct series *series = ((const struct view *)arg)->series;
    struct series_cell *cells = array_new(series->columns.count, sizeof *cells);
    struct str records = {input->bytes, input->span->length};
    bool enough = cells != NULL;
    for (struct series_row row; enough && series_row_take(&records, &row);) {
        if (!items_want(items, row.key))
            continue;
        items->spare.size = 0;
        write_row(series, &series->workers[input->source->id], row.cells, cells, &items->spare);
        char *room = items->spare.failed ? NULL : items_room(items, 1, items->spare.size);
        enough = room != NULL;
        if (room)
            items_commit(items, row.key, mempcpy(room, items->spare.data, items->spare.size));
    }
    free(cells);
    return enough ? 0 : FAIL_MEMORY(err);
}

static uint64_t context_hash(const void *arg, const struct source_span *input)
{
    const struct series *series = ((const struct view *)arg)->series;
    const struct series_worker *worker = &series->workers[input->source->id];
    return hash_bytes(series->columns.count << 32 | worker->id.rank, worker->places.items,
                      worker->places.count * sizeof *worker->places.items);
}

static uint64_t least_before(const void *arg, const struct merge_source *source, size_t span)
{
    return stream_totals(source->stream, span).records *
           ((const struct view *)arg)->series->columns.count;
}

static void release(void *arg)
{
    memo_put(((struct view *)arg)->series);
    free(arg);
}

static int plan_rows(struct merge_plan *plan, const struct scope *scope, struct error *err)
{
    struct view *view = plan->view = calloc(1, sizeof *view);
    if (!view)
        return FAIL_MEMORY(err);
    const struct series *series = view->series = scope->run->format->series(scope, err);
    if (!series)
        return error_code(err);
    plan->sources = array_new(series->worker_count, sizeof *plan->sources);
    if (!plan->sources)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < series->worker_count; i++)
        if (selection_has_rank(scope->selection, series->workers[i].id.rank))
            plan->sources[plan->source_count++] =
                (struct merge_source){series->workers[i].stream, .id = i};
    buf_text(&plan->header, "rank");
    for (uint32_t i = 0; i < series->columns.count; i++) {
        buf_char(&plan->header, '\t');
        escape_cell(&plan->header, strtab_get(&series->names, i));
    }
    buf_char(&plan->header, '\n');
    plan->identity = series->identity;
    return 0;
}

struct content *series_all_open(const struct scope *scope, struct error *err)
{
    static const struct view_ops ops = {render, context_hash, .release = release, least_before};
    struct merge_plan plan = {.env = scope->env,
                              .ops = &ops,
                              .from = INT64_MIN,
                              .to = INT64_MAX,
                              .slot = run_slot(scope->run, "row sizes"),
                              .partial = scope->selection->given & SELECT_RANKS,
                              .expansion = 1};
    if (plan_rows(&plan, scope, err) == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}
