#include "model/table.h"

#include "base/memo.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

const void *table_keep(struct table *table, const void *model)
{
    assert(!table->model);
    return table->model = model;
}

void table_column(struct table *table, const char *name, enum column_type type)
{
    assert(!table->begun);
    if (!ARRAY_PUSH(&table->columns, (struct column){name, type}))
        table->failed = true;
}

void table_columns(struct table *table, const struct column *columns)
{
    for (; columns->name; columns++)
        table_column(table, columns->name, columns->type);
}

/* False if the writer must see no more. */
static bool begin(struct table *table)
{
    if (!table->begun && !table->failed && table->writer->begin)
        table->writer->begin(table);
    table->begun = true;
    return !table->failed;
}

bool table_next_part(struct table *table, uint64_t count, uint64_t *part)
{
    assert(table->at == 0);
    if (table->failed || table->part >= count)
        return false;
    table->more = table->writer->is_full && table->writer->is_full(table);
    if (!table->more)
        *part = table->part++;
    return !table->more;
}

void table_cell(struct table *table, const struct cell *cell)
{
    if (!begin(table))
        return;
    assert(table->at < table->columns.count);
    assert(!cell->known || cell->type == table->columns.items[table->at].type);
    table->writer->cell(table, cell);
    table->at++;
}

void table_str(struct table *table, struct str text)
{
    table_cell(table, &(struct cell){COLUMN_TEXT, true, .text = text});
}

void table_text(struct table *table, const char *text)
{
    table_cell(table, &(struct cell){COLUMN_TEXT, text != NULL, .text = str_of(text ? text : "")});
}

void table_u64(struct table *table, uint64_t value)
{
    table_u64_if(table, true, value);
}

void table_i64(struct table *table, int64_t value)
{
    table_i64_if(table, true, value);
}

void table_u64_if(struct table *table, bool known, uint64_t value)
{
    table_cell(table, &(struct cell){COLUMN_U64, known, .u64 = value});
}

void table_i64_if(struct table *table, bool known, int64_t value)
{
    table_cell(table, &(struct cell){COLUMN_I64, known, .i64 = value});
}

void table_real(struct table *table, double value)
{
    table_cell(table, &(struct cell){COLUMN_REAL, !isnan(value), .real = value});
}

void table_bool(struct table *table, bool value)
{
    table_bool_if(table, true, value);
}

void table_bool_if(struct table *table, bool known, bool value)
{
    table_cell(table, &(struct cell){COLUMN_BOOL, known, .truth = value});
}

void table_unknown(struct table *table)
{
    table_cell(table, &(struct cell){.known = false});
}

struct buf *table_draft(struct table *table)
{
    return &table->scratch;
}

void table_add_draft(struct table *table)
{
    table_str(table, buf_str(&table->scratch));
    table->scratch.size = 0;
}

void table_end_row(struct table *table)
{
    while (begin(table) && table->at < table->columns.count)
        table_unknown(table);
    if (!table->failed)
        table->writer->end_row(table);
    table->at = 0;
}

void table_worker_columns(struct table *table, const struct column *more)
{
    static const struct column common[COMMON_WORKER_COLUMNS + 1] = {
        {"worker"}, {"rank", COLUMN_U64}, {"thread", COLUMN_U64}, {"file"}, {0}};
    table_columns(table, common);
    if (more)
        table_columns(table, more);
}

void table_worker(struct table *table, struct worker worker, const char *file)
{
    table_text(table, worker_name(worker).text);
    table_u64(table, worker.rank);
    table_u64_if(table, worker.thread != NO_THREAD, worker.thread);
    table_text(table, file);
}

bool table_finish(struct table *table)
{
    assert(table->at == 0);
    const bool complete = begin(table) && !table->scratch.failed;
    free(table->columns.items);
    buf_release(&table->scratch);
    memo_put(table->model);
    return complete;
}
