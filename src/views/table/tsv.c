#include "views/table/tsv.h"

#include "base/escape.h"
#include "merge/pager.h"

#include <stdlib.h>

static void write_cell(struct table *table, const struct cell *cell)
{
    struct buf *out = ((struct tsv *)table)->out;
    if (table->at)
        buf_char(out, '\t');
    if (!cell->known)
        return;
    switch (cell->type) {
    case COLUMN_TEXT:
        escape_cell(out, cell->text);
        break;
    case COLUMN_U64:
        buf_u64(out, cell->u64);
        break;
    case COLUMN_I64:
        buf_i64(out, cell->i64);
        break;
    case COLUMN_REAL:
        buf_double(out, cell->real);
        break;
    case COLUMN_BOOL:
        buf_text(out, cell->truth ? "yes" : "no");
        break;
    }
}

static void end_row(struct table *table)
{
    buf_char(((struct tsv *)table)->out, '\n');
}

static void write_header(struct table *table)
{
    const struct tsv *tsv = (struct tsv *)table;
    for (size_t i = 0; !tsv->without_header && i < table->columns.count; i++) {
        escape_cell(tsv->out, str_of(table->columns.items[i].name));
        buf_char(tsv->out, i + 1 < table->columns.count ? '\t' : '\n');
    }
}

struct table *tsv_begin(struct tsv *tsv, struct buf *out)
{
    static const struct table_writer writer = {write_header, write_cell, end_row};
    *tsv = (struct tsv){{&writer}, out};
    return &tsv->table;
}

void tsv_end(struct tsv *tsv)
{
    if (!table_finish(&tsv->table))
        tsv->out->failed = true;
}

void tsv_header(const struct column *columns, struct buf *out)
{
    struct tsv tsv;
    table_columns(tsv_begin(&tsv, out), columns);
    tsv_end(&tsv);
}

int tsv_render(table_function *function, const struct scope *scope, struct buf *out,
               struct error *err)
{
    struct tsv tsv;
    const int result = function(scope, tsv_begin(&tsv, out), err);
    tsv_end(&tsv);
    return result;
}

struct long_table {
    table_function *function;
    const struct scope *scope;
    const void *model; /* pinned, so that each page finds it in the memo; set by the first */
    bool opened;
};

static bool is_page_full(const struct table *table)
{
    return page_is_full(((const struct tsv *)table)->out);
}

static int render_page(void *source, uint64_t *next, struct buf *out, struct error *err)
{
    static const struct table_writer writer = {write_header, write_cell, end_row, is_page_full};
    struct long_table *table = source;
    struct tsv tsv = {{&writer, .part = *next}, out, .without_header = *next > 0};
    const int result = table->function(table->scope, &tsv.table, err);
    *next = tsv.table.more ? tsv.table.part : NO_MORE_PAGES;
    if (!table->opened) { /* within pager_open, so no reader is here yet */
        table->model = memo_hold(tsv.table.model);
        table->opened = true;
    }
    tsv_end(&tsv);
    return result;
}

static void release_long_table(void *source)
{
    memo_put(((struct long_table *)source)->model);
    free(source);
}

struct content *tsv_open(table_function *function, const struct scope *scope, struct error *err)
{
    struct long_table *table = malloc(sizeof *table);
    if (table)
        *table = (struct long_table){function, scope};
    return pager_open(scope->env, (struct pages){table, render_page, release_long_table}, err);
}
