#include "views/table/text.h"

#include "base/escape.h"

#include <stdlib.h>

static void add_blanks(struct buf *out, size_t count)
{
    while (count--)
        buf_char(out, ' ');
}

static void add_aligned(struct buf *out, const struct text_column *column, struct str text)
{
    if (column->width == 0 && text.size == 0)
        return;
    const size_t width = (size_t)abs(column->width);
    const size_t padding = width - MIN(width, text.size);
    add_blanks(out, (size_t)column->gap + (column->width > 0 ? padding : 0));
    buf_str_add(out, text);
    add_blanks(out, column->width < 0 ? padding : 0);
}

static void write_cell(struct table *table, const struct cell *cell)
{
    struct text_table *text = (struct text_table *)table;
    const struct text_column *column = &text->columns[table->at];
    text->cell.size = 0;
    if (!cell->known)
        buf_text(&text->cell, column->unknown ? column->unknown : "");
    else if (cell->type != COLUMN_TEXT)
        buf_text(&text->cell, human_cell(cell, column->unit).text);
    else if (column->longest)
        name_within(&text->cell, cell->text, column->longest);
    else
        escape_plain(&text->cell, cell->text);
    add_aligned(text->out, column, buf_str(&text->cell));
}

static void end_row(struct table *table)
{
    buf_char(((struct text_table *)table)->out, '\n');
}

static void write_header(struct table *table)
{
    const struct text_table *text = (struct text_table *)table;
    bool named = false;
    for (size_t i = 0; i < table->columns.count; i++)
        named |= *table->columns.items[i].name != '\0';
    if (!named)
        return;
    for (size_t i = 0; i < table->columns.count; i++)
        add_aligned(text->out, &text->columns[i], str_of(table->columns.items[i].name));
    end_row(table);
}

struct table *text_table_begin(struct text_table *text, const struct text_column *columns,
                               size_t count, struct buf *out)
{
    static const struct table_writer writer = {write_header, write_cell, end_row};
    *text = (struct text_table){{&writer}, columns, out};
    for (size_t i = 0; i < count; i++)
        table_column(&text->table, columns[i].column.name, columns[i].column.type);
    return &text->table;
}

void text_table_end(struct text_table *text)
{
    if (!table_finish(&text->table) || text->cell.failed)
        text->out->failed = true;
    buf_release(&text->cell);
}
