#include "formats/tables/parse.h"

#include "base/csv.h"
#include "base/json.h"
#include "base/lines.h"
#include "base/words.h"
#include "formats/tables/cells.h"
#include "formats/tables/dialect.h"
#include "run/run.h"

#include <stdlib.h>

enum {
    HEAD_SIZE = 256 << 10, /* in which the header must lie */
    DEEPEST_KEY = 8,
    LONGEST_KEY = 1024,
    MOST_LINES_OF_A_CELL = 100
};

struct parser {
    struct row_writer *rows;
    struct dialect dialect;
    struct lines lines;
    ARRAY(uint32_t) columns; /* of the header in force */
    struct buf name, text;
    struct buf joined; /* the lines of a row whose quote is still open */
    size_t joined_lines;
};

static void skip_line(struct parser *parser, const char *why)
{
    const struct row_writer *rows = parser->rows;
    rows_drop_row(parser->rows);
    problems_add(rows->problems, parser->lines.ended ? SEVERITY_ERROR : SEVERITY_UNFINISHED,
                 rows->file, AT_LINE(rows->line), "%s, and is left out",
                 parser->lines.ended ? why : "the last row is only half written");
}

/* Nested objects become columns like "train.loss". */
static bool add_members(struct parser *parser, struct json *json, unsigned depth)
{
    const size_t prefix = parser->name.size;
    struct json_value key, value;
    int more;
    while ((more = json_member(json, &key)) > 0) {
        parser->name.size = prefix;
        json_decode(&key, &parser->name);
        if (depth < DEEPEST_KEY && parser->name.size < LONGEST_KEY && json_take(json, '{')) {
            buf_char(&parser->name, '.');
            if (!add_members(parser, json, depth + 1))
                return false;
            continue;
        }
        if (!json_scan(json, &value))
            return false;
        parser->text.size = 0;
        json_decode(&value, &parser->text);
        rows_add_cell(parser->rows, rows_column(parser->rows, buf_str(&parser->name)),
                      buf_str(&parser->text));
    }
    return more == 0;
}

static void read_json(struct parser *parser, struct str line)
{
    struct json json = json_of(line), whole = json;
    struct json_value object;
    parser->name.size = 0;
    /* It is checked first, so that half a key does not become a column. */
    const bool is_object = json_scan(&whole, &object) && object.type == JSON_OBJECT;
    json_take(&whole, ',');
    if (!is_object || json_peek(&whole) || !json_take(&json, '{') || !add_members(parser, &json, 0))
        skip_line(parser, "the line is not one object of JSON");
}

static struct str text_of(struct parser *parser, struct str cell)
{
    parser->text.size = 0;
    csv_decode(cell, &parser->text);
    return buf_str(&parser->text);
}

static struct csv_line cells_of(const struct parser *parser, struct str line)
{
    return (struct csv_line){line, parser->dialect.separator};
}

/* How many cells there are, with and without the empty ones at the end. */
struct width {
    size_t all, filled, numbers;
    size_t known; /* cells that name a column */
    struct str last;
    bool open_quote;
};

static struct width width_of(struct parser *parser, struct str line)
{
    struct width width = {0};
    struct csv_line cells = cells_of(parser, line);
    for (struct str cell; csv_take_cell(&cells, &cell);) {
        struct number number;
        width.last = csv_unwrap(cell);
        width.all++;
        width.filled = width.last.size ? width.all : width.filled;
        if (width.numbers == 0 && number_parse(width.last, &number))
            width.numbers++;
        else if (width.numbers == 0)
            width.known += strtab_find(&parser->rows->names, width.last) != STRTAB_NONE;
    }
    width.open_quote = cells.open_quote;
    return width;
}

/* A column without a name gets its number, and so does the second one of a name. */
static void read_header(struct parser *parser, struct str line, bool has_names)
{
    struct strtab taken = {0};
    struct csv_line cells = cells_of(parser, line);
    const size_t width = width_of(parser, line).filled;
    parser->columns.count = 0;
    for (struct str cell; parser->columns.count < width && csv_take_cell(&cells, &cell);) {
        parser->name.size = 0;
        buf_str_add(&parser->name, has_names ? text_of(parser, cell) : STR(""));
        while (!parser->name.failed &&
               (!parser->name.size || strtab_find(&taken, buf_str(&parser->name)) != STRTAB_NONE))
            buf_printf(&parser->name, "%s_%zu", parser->name.size ? "" : "column",
                       parser->columns.count + 1);
        const uint32_t column = rows_column(parser->rows, buf_str(&parser->name));
        if ((column != NO_COLUMN && strtab_add(&taken, buf_str(&parser->name)) == STRTAB_NONE) ||
            !ARRAY_PUSH(&parser->columns, column)) {
            parser->name.failed = true;
            break;
        }
    }
    strtab_release(&taken);
}

/* A last row without a line end may have lost digits, which shows if it has fewer than any before.
 */
static bool is_cut(const struct parser *parser, struct width width)
{
    if (parser->lines.ended || width.all > parser->columns.count)
        return false;
    const uint32_t column = parser->columns.items[width.all - 1];
    struct number number;
    if (column == NO_COLUMN || parser->rows->columns.items[column].numbers == 0)
        return false;
    return !number_parse(width.last, &number) ||
           (is_digit(number.text[number.size - 1]) || number.text[number.size - 1] == '.'
                ? number.size < parser->rows->columns.items[column].shortest
                : false);
}

/* Such a row has a word where the others begin with their step or time. */
static bool is_total(const struct parser *parser, struct csv_line cells)
{
    const struct file_facts *facts = &parser->rows->facts;
    struct str first;
    return parser->columns.count && parser->columns.items[0] != NO_COLUMN &&
           (parser->columns.items[0] == facts->step_column ||
            parser->columns.items[0] == facts->clock_column) &&
           csv_take_cell(&cells, &first) &&
           word_is_among(csv_unwrap(first), " total totals sum mean average avg ");
}

static void read_cells(struct parser *parser, struct str line, struct width width)
{
    if (width.all < parser->columns.count || width.filled > parser->columns.count ||
        is_cut(parser, width)) {
        parser->text.size = 0;
        buf_printf(&parser->text, "the row has %zu cell%s under a header of %zu", width.filled,
                   width.filled == 1 ? "" : "s", parser->columns.count);
        skip_line(parser, buf_cstr(&parser->text));
        return;
    }
    struct csv_line cells = cells_of(parser, line);
    struct str cell;
    if (is_total(parser, cells)) {
        problems_add(parser->rows->problems, SEVERITY_NOTE, parser->rows->file,
                     AT_LINE(parser->rows->line), "the row sums up the others, and is left out");
        return;
    }
    for (size_t i = 0; i < parser->columns.count && csv_take_cell(&cells, &cell); i++)
        rows_add_cell(parser->rows, parser->columns.items[i], text_of(parser, cell));
    if (!parser->lines.ended)
        problems_add(parser->rows->problems, SEVERITY_NOTE, parser->rows->file,
                     AT_LINE(parser->rows->line),
                     "the last row has no line end, and is taken as whole");
}

static void read_csv(struct parser *parser, struct str line)
{
    if (parser->joined_lines) {
        buf_char(&parser->joined, '\n');
        buf_str_add(&parser->joined, line);
        line = buf_str(&parser->joined);
    }
    const bool is_comment = take_comment_mark(&line);
    const struct width width = width_of(parser, line);
    if (width.open_quote && !is_comment && parser->lines.ended &&
        parser->joined_lines < MOST_LINES_OF_A_CELL) {
        if (parser->joined_lines++ == 0)
            buf_str_add(&parser->joined, line);
        return;
    }
    const bool is_first = parser->rows->line == parser->dialect.line;
    /* After a restart the header comes again, and may have changed. */
    const bool is_header =
        is_first ? parser->dialect.has_header
                 : !width.numbers && parser->lines.ended && 2 * width.known > width.filled;
    if (is_first || is_header)
        read_header(parser, line, is_header);
    if (width.open_quote && !is_comment)
        skip_line(parser, "a quote in the row is never closed, so it takes up to 100 lines");
    else if (!is_header && !is_comment && width.filled)
        read_cells(parser, line, width);
    parser->joined.size = parser->joined_lines = 0;
}

static int read_rows(struct parser *parser, struct error *err)
{
    int more;
    while ((more = lines_next(&parser->lines, err)) > 0) {
        struct str line = parser->lines.text;
        if (parser->lines.number < parser->dialect.line)
            continue;
        if (!parser->joined_lines)
            parser->rows->line = parser->lines.number;
        if (parser->dialect.kind == DIALECT_CSV)
            read_csv(parser, line);
        else if (!take_comment_mark(&line) && line.size && !str_is(line, "]"))
            read_json(parser, line);
        if (parser->name.failed || parser->text.failed || parser->joined.failed)
            return FAIL_MEMORY(err);
        if (rows_end_row(parser->rows, err) < 0)
            return error_code(err);
    }
    if (parser->joined_lines)
        skip_line(parser, "a quote in the row is never closed, so it takes the rest of the file");
    return more;
}

/* The first lines, each with an LF. What is wrong with them is reported when they are read again.
 */
static int guess(struct files *files, const struct input *input, struct dialect *dialect,
                 bool *is_empty, struct error *err)
{
    struct lines lines;
    struct buf head = {0};
    int more = 1;
    lines_open(&lines, files, input);
    while (head.size < HEAD_SIZE && !head.failed && (more = lines_next(&lines, err)) > 0) {
        buf_str_add(&head, lines.text);
        buf_char(&head, '\n');
    }
    *is_empty = lines.number <= 1 && !lines.ended;
    lines_close(&lines);
    *dialect = dialect_guess(buf_str(&head), true);
    const int result = head.failed ? FAIL_MEMORY(err) : ignore_input_problem(MIN(more, 0), err);
    buf_release(&head);
    return result;
}

int table_file_parse(struct files *files, const struct input *input, struct row_writer *rows,
                     struct error *err)
{
    struct parser parser = {rows};
    bool is_empty;
    if (guess(files, input, &parser.dialect, &is_empty, err) < 0)
        return error_code(err);
    if (parser.dialect.kind == DIALECT_UNKNOWN || (parser.dialect.kind == DIALECT_CSV && is_empty))
        parser.dialect.line = UINT64_MAX;
    lines_open(&parser.lines, files, input);
    int result = read_rows(&parser, err);
    if (result < 0)
        result = run_blame_at(input, AT_LINE(parser.lines.number + 1), err, rows->problems);
    else if (parser.dialect.line == UINT64_MAX)
        problems_add(rows->problems, is_empty ? SEVERITY_UNFINISHED : SEVERITY_ERROR, rows->file,
                     NOWHERE, "%s",
                     is_empty ? "has no rows yet"
                              : "has no header with rows of numbers below it, and is left out");
    else if (parser.dialect.kind == DIALECT_CSV && !parser.dialect.has_header)
        problems_add(rows->problems, SEVERITY_NOTE, rows->file, AT_LINE(parser.dialect.line),
                     "no header fits this row, so the columns are numbered");
    lines_close(&parser.lines);
    free(parser.columns.items);
    buf_release(&parser.name);
    buf_release(&parser.text);
    buf_release(&parser.joined);
    return result < 0 ? result : rows_finish(rows, err);
}
