#include "views/table/html.h"

#include "base/escape.h"
#include "views/svg/svg.h"

#include <math.h>

enum {
    LONGEST_PROSE = 2000 /* bytes */
};

void html_prose(struct buf *out, struct str text)
{
    size_t size = text.size < LONGEST_PROSE ? text.size : LONGEST_PROSE;
    while (size < text.size && size > LONGEST_PROSE - 3 && (text.data[size] & 0xc0) == 0x80)
        size--; /* back to the start of a character */
    for (struct str rest = {text.data, size}; rest.size;) {
        escape_xml(out, str_take_until(&rest, '\n'));
        buf_text(out, rest.size ? " " : "");
    }
    buf_text(out, size < text.size ? "\u2026" : "");
}

static void add_attribute(struct buf *out, const char *name, const char *value)
{
    if (value)
        buf_printf(out, " %s=\"%s\"", name, value);
}

static void add_bar(struct buf *out, double share, struct html_accent accent)
{
    buf_printf(out,
               "<td><span class=\"bar\"><i class=\"%s\" style=\"width:%.1f%%\"></i></span>"
               "<span>%s%s</span></td>",
               accent.style ? accent.style : "work", fmin(fmax(share, 0), 1) * 100,
               human_percent(share).text, accent.mark ? accent.mark : "");
}

static void add_name(struct buf *out, struct str name)
{
    buf_text(out, "<td class=\"name\" title=\"");
    svg_escape(out, name);
    buf_text(out, "\">");
    svg_escape(out, name);
    buf_text(out, "</td>\n");
}

static void add_plain(struct buf *out, const struct html_column *column, const struct cell *cell,
                      struct html_accent accent)
{
    static const char *const styles[HTML_BAR + 1] = {
        [HTML_NUMBER] = "number", [HTML_PATH] = "text", [HTML_PROSE] = "text"};
    buf_text(out, "<td");
    add_attribute(out, "class", accent.style ? accent.style : styles[column->look]);
    add_attribute(out, "title", accent.tooltip);
    buf_char(out, '>');
    if (!cell->known)
        buf_text(out, column->unknown ? column->unknown : "");
    else if (cell->type != COLUMN_TEXT)
        buf_printf(out, "%s%s", human_cell(cell, column->unit).text,
                   accent.mark ? accent.mark : "");
    else if (column->look == HTML_PROSE)
        html_prose(out, cell->text);
    else
        svg_escape(out, cell->text);
    buf_text(out, "</td>");
}

static void write_cell(struct table *table, const struct cell *cell)
{
    struct html_table *html = (struct html_table *)table;
    const struct html_column *column = &html->columns[table->at];
    if (table->at == 0)
        buf_text(html->out, "<tr>");
    if (cell->known && column->look == HTML_BAR)
        add_bar(html->out, cell->real, html->next);
    else if (cell->known && column->look == HTML_NAME)
        add_name(html->out, cell->text);
    else
        add_plain(html->out, column, cell, html->next);
    html->next = (struct html_accent){0};
}

/* A row needs no end tag. Its line ends behind its name, which is long, or else here. */
static void end_row(struct table *table)
{
    const struct html_table *html = (struct html_table *)table;
    for (size_t i = 0; i < table->columns.count; i++)
        if (html->columns[i].look == HTML_NAME)
            return;
    buf_char(html->out, '\n');
}

static void write_header(struct table *table)
{
    const struct html_table *html = (struct html_table *)table;
    buf_text(html->out, "<table>\n<tr>");
    for (size_t i = 0; i < table->columns.count; i++) {
        buf_text(html->out,
                 html->columns[i].look == HTML_NUMBER ? "<th class=\"number\">" : "<th>");
        escape_xml(html->out, str_of(table->columns.items[i].name));
        buf_text(html->out, "</th>");
    }
    buf_char(html->out, '\n');
}

struct table *html_table_begin(struct html_table *html, const struct html_column *columns,
                               size_t count, struct buf *out)
{
    static const struct table_writer writer = {write_header, write_cell, end_row};
    *html = (struct html_table){{&writer}, columns, out};
    for (size_t i = 0; i < count; i++)
        table_column(&html->table, columns[i].column.name, columns[i].column.type);
    return &html->table;
}

void html_table_end(struct html_table *html)
{
    if (!table_finish(&html->table))
        html->out->failed = true;
    buf_text(html->out, "</table>\n");
}
