#include "formats/tables/rows.h"

#include "formats/tables/cells.h"
#include "formats/tables/roles.h"
#include "run/siblings.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_QUOTE = 60,
    MOST_ROWS_WITHOUT_KEYS = 100 /* such as a line of settings */
};

void rows_begin(struct row_writer *rows)
{
    rows->facts = (struct file_facts){.step_column = NO_COLUMN,
                                      .clock_column = NO_COLUMN,
                                      .start = NAN,
                                      .end = NAN,
                                      .stated_rank = NO_STATED_RANK};
    rows->rank_column = NO_COLUMN;
    rows->key = rows->latest_stamp = INT64_MIN;
    rows->clock = NAN;
}

uint32_t rows_column(struct row_writer *rows, struct str name)
{
    uint32_t column = strtab_find(&rows->names, name);
    if (column != STRTAB_NONE)
        return column;
    if (rows->columns.count == MOST_SERIES_COLUMNS) {
        if (!rows->has_noted_limit)
            problems_add(rows->problems, SEVERITY_ERROR, rows->file, AT_LINE(rows->line),
                         "has more than %d columns, the limit; the further ones are left out",
                         MOST_SERIES_COLUMNS);
        rows->has_noted_limit = true;
        return NO_COLUMN;
    }
    column = ARRAY_RESERVE(&rows->columns, 1) ? strtab_add(&rows->names, name) : STRTAB_NONE;
    rows->failed |= column == STRTAB_NONE;
    if (column == STRTAB_NONE)
        return NO_COLUMN;
    rows->columns.items[rows->columns.count++] = (struct column_facts){.shortest = UINT64_MAX};
    if (rows->rank_column == NO_COLUMN && names_rank(name))
        rows->rank_column = column;
    return column;
}

void rows_add_cell(struct row_writer *rows, uint32_t column, struct str text)
{
    struct number number;
    if (column == NO_COLUMN || cell_is_missing(text))
        return;
    if (!number_parse(text, &number)) {
        series_cell_pack(&(struct series_cell){column, .text = text}, &rows->cells);
        return;
    }
    series_cell_pack(&(struct series_cell){column, true, number.value, {number.text, number.size}},
                     &rows->cells);
    if (number.may_be_grouped && !rows->has_noted_commas) {
        problems_add(
            rows->problems, SEVERITY_NOTE, rows->file, AT_LINE(rows->line),
            "%.*s is taken for %.*s; if the comma parts thousands, write numbers without it",
            STR_ARG(text), (int)number.size, number.text);
        rows->has_noted_commas = true;
    }
}

void rows_drop_row(struct row_writer *rows)
{
    rows->cells.size = 0;
}

static bool is_whole_number(const struct series_cell *cell)
{
    return cell->is_number && fabs(cell->value) <= 0x1p53 && cell->value == floor(cell->value);
}

/* In seconds, or in the program's own unit; NaN if it is no time. */
static double clock_of(struct row_writer *rows, const struct series_cell *cell)
{
    if (cell->is_number) { /* a time since 1970 shows its unit by its size */
        const double value = cell->value;
        return !isfinite(value) ? NAN
                                : value / (value > 1e17   ? 1e9
                                           : value > 1e14 ? 1e6
                                           : value > 1e11 ? 1e3
                                                          : 1);
    }
    struct str text = cell->text;
    struct stamp stamp;
    if (!stamp_take(&text, &(struct stamp_style){0}, SURE_STAMP_KINDS | 1U << STAMP_CLOCK, &stamp))
        return NAN;
    const int64_t time = stamp_time(&stamp, &rows->calendar, rows->latest_stamp);
    rows->latest_stamp = MAX(rows->latest_stamp, time);
    return (double)time / (double)SECOND;
}

static bool take_cell(struct str *cells, struct series_cell *cell)
{
    return series_cell_take(NULL, cells, cell);
}

/* The first row that has a step or a clock settles which columns those are. */
static void choose_keys(struct row_writer *rows)
{
    struct file_facts *facts = &rows->facts;
    unsigned best_step = 0, best_clock = 0;
    struct str cells = buf_str(&rows->cells);
    for (struct series_cell cell; take_cell(&cells, &cell);) {
        const struct str name = strtab_get(&rows->names, cell.column);
        if (step_name_score(name) > best_step && is_whole_number(&cell)) {
            best_step = step_name_score(name);
            facts->step_column = cell.column;
        }
        if (clock_name_score(name) > best_clock && !isnan(clock_of(rows, &cell))) {
            best_clock = clock_name_score(name);
            facts->clock_column = cell.column;
        }
    }
    facts->order = best_clock && rows->best_order >= ORDER_BY_TIME  ? ORDER_BY_TIME
                   : best_step && rows->best_order >= ORDER_BY_STEP ? ORDER_BY_STEP
                                                                    : ORDER_BY_RANK;
}

static void count_cell(struct row_writer *rows, const struct series_cell *cell)
{
    struct column_facts *column = &rows->columns.items[cell->column];
    if (cell->column == rows->rank_column) {
        const bool is_rank =
            is_whole_number(cell) && cell->value >= 0 && cell->value <= HIGHEST_NAMED_RANK;
        const bool agrees =
            column->numbers + column->texts == 0 || (double)rows->facts.stated_rank == cell->value;
        rows->facts.stated_rank = is_rank && agrees ? (int64_t)cell->value : NO_STATED_RANK;
    }
    if (cell->is_number) {
        column->numbers++;
        column->shortest =
            MIN(column->shortest, isfinite(cell->value) ? cell->text.size : UINT64_MAX);
    } else if (column->texts++ == 0) {
        column->first_text_line = rows->line;
    }
}

static void advance_clock(struct row_writer *rows, double clock)
{
    if (isnan(clock))
        return;
    rows->facts.clock_falls += clock < rows->clock;
    rows->facts.start = fmin(rows->facts.start, clock);
    rows->facts.end = fmax(rows->facts.end, clock);
    rows->clock = clock;
}

/* An integer that sorts as the number does, however small or large that is. */
static int64_t sortable(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

int rows_end_row(struct row_writer *rows, struct error *err)
{
    struct file_facts *facts = &rows->facts;
    if (rows->failed || rows->cells.failed)
        return FAIL_MEMORY(err);
    if (rows->cells.size == 0)
        return 0;
    if (facts->step_column == NO_COLUMN && facts->clock_column == NO_COLUMN &&
        facts->rows < MOST_ROWS_WITHOUT_KEYS)
        choose_keys(rows);
    if (facts->step_column == NO_COLUMN)
        rows->at.step = (int64_t)facts->rows;
    struct str cells = buf_str(&rows->cells);
    for (struct series_cell cell; take_cell(&cells, &cell);) {
        if (cell.column == facts->clock_column)
            advance_clock(rows, clock_of(rows, &cell));
        if (cell.column == facts->step_column && is_whole_number(&cell)) {
            rows->at.round +=
                rows->columns.items[cell.column].numbers && (int64_t)cell.value < rows->at.step;
            rows->at.step = (int64_t)cell.value;
        }
        count_cell(rows, &cell);
    }
    if (facts->order != ORDER_BY_RANK)
        rows->key =
            MAX(rows->key, facts->order == ORDER_BY_TIME ? sortable(rows->clock) : rows->at.step);
    const struct series_row row = {MAX(rows->key, INT64_MIN + 1), rows->at, buf_str(&rows->cells)};
    rows->record.size = 0;
    series_row_pack(&row, &rows->record);
    rows_drop_row(rows);
    facts->rows++;
    return buf_check(&rows->record, err) < 0
               ? error_code(err)
               : spool_add(rows->out, row.key, buf_str(&rows->record), err);
}

int rows_finish(struct row_writer *rows, struct error *err)
{
    for (uint32_t i = 0; i < rows->columns.count; i++) {
        const struct column_facts *column = &rows->columns.items[i];
        const struct str name = strtab_get(&rows->names, i);
        if (column->numbers && column->texts)
            problems_add(
                rows->problems, SEVERITY_NOTE, rows->file, AT_LINE(column->first_text_line),
                "column '%.*s' has text among its numbers, %zu time%s; only all.tsv shows it",
                (int)MIN(name.size, LONGEST_QUOTE), name.data, (size_t)column->texts,
                column->texts == 1 ? "" : "s");
    }
    return rows->failed ? FAIL_MEMORY(err) : spool_flush(rows->out, err);
}

void rows_release(struct row_writer *rows)
{
    strtab_release(&rows->names);
    free(rows->columns.items);
    buf_release(&rows->cells);
    buf_release(&rows->record);
}
