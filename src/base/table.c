#include "base/table.h"

#include "base/escape.h"

#include <math.h>

void cell_str(struct buf *out, struct str text)
{
    escape_cell(out, text);
    buf_char(out, '\t');
}

void cell_text(struct buf *out, const char *text)
{
    cell_str(out, str_of(text ? text : ""));
}

void cell_u64(struct buf *out, uint64_t value)
{
    buf_u64(out, value);
    buf_char(out, '\t');
}

void cell_i64(struct buf *out, int64_t value)
{
    buf_i64(out, value);
    buf_char(out, '\t');
}

void cell_double(struct buf *out, double value)
{
    if (!isnan(value))
        buf_double(out, value);
    buf_char(out, '\t');
}

void cell_unknown(struct buf *out)
{
    buf_char(out, '\t');
}

void row_end(struct buf *out)
{
    if (out->size)
        out->data[out->size - 1] = '\n'; /* over the last cell's tab */
}
