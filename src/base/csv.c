#include "base/csv.h"

#include "base/words.h"

static bool is_separator(const struct csv_line *line, char c)
{
    return line->separator == CSV_BLANKS ? is_blank(c) : c == line->separator;
}

bool csv_take_cell(struct csv_line *line, struct str *cell)
{
    const struct str row = line->separator == CSV_BLANKS ? str_trim(line->rest) : line->rest;
    if (line->ended)
        return false;
    size_t size = 0;
    while (size < row.size && row.data[size] == ' ')
        size++;
    while (size < row.size && row.data[size] == '"') {
        const char *close = memchr(row.data + size + 1, '"', row.size - size - 1);
        line->open_quote = !close;
        size = close ? (size_t)(close - row.data) + 1 : row.size;
    }
    while (size < row.size && !is_separator(line, row.data[size]))
        size++;
    *cell = (struct str){row.data, size};
    line->ended = size == row.size;
    line->rest = str_from(row, size + !line->ended);
    return true;
}

struct str csv_unwrap(struct str cell)
{
    cell = str_trim(cell);
    const bool quoted = cell.size >= 2 && cell.data[0] == '"' && cell.data[cell.size - 1] == '"';
    return quoted ? (struct str){cell.data + 1, cell.size - 2} : cell;
}

void csv_decode(struct str cell, struct buf *out)
{
    struct str inside = csv_unwrap(cell);
    const bool quoted = inside.size < str_trim(cell).size;
    for (const char *pair; quoted && (pair = str_find(inside, "\"\""));) {
        buf_add(out, inside.data, (size_t)(pair - inside.data) + 1);
        inside = str_from(inside, (size_t)(pair - inside.data) + 2);
    }
    buf_str_add(out, inside);
}
