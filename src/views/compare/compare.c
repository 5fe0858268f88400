#include "views/compare/compare.h"

#include "analysis/profile/hotspots.h"
#include "views/check/problems.h"
#include "views/table/text.h"

#include <math.h>

enum {
    NAME_WIDTH = 44
};

static const char *column_name(const struct comparison *comparison,
                               const struct compared_metric *metric, size_t column)
{
    return column_run(comparison, metric, column)->name;
}

static void name_columns(const struct comparison *comparison, const struct compared_metric *metric,
                         size_t first, size_t end, struct table *out)
{
    for (size_t column = first; column < end; column++)
        table_column(out, column_name(comparison, metric, column), COLUMN_REAL);
}

void compare_table(const struct comparison *comparison, const struct compared_metric *metric,
                   struct table *out)
{
    static const struct column places[] = {{"module"}, {"file"}, {0}};
    const bool has_places = metric != &comparison->seconds;
    table_column(out, "function", COLUMN_TEXT);
    name_columns(comparison, metric, 0, metric->leading, out);
    table_column(out, "sum", COLUMN_REAL);
    if (has_places)
        table_columns(out, places);
    name_columns(comparison, metric, metric->leading, metric->columns.count, out);
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct compared_function *row = &metric->functions.items[i];
        size_t column = 0, next = 0;
        table_str(out, row->function->name);
        for (; column < metric->leading; column++)
            table_real(out, compared_value_in(row, column, &next).exclusive);
        table_real(out, row->sum);
        if (has_places) {
            table_str(out, row->function->module);
            table_str(out, row->function->file);
        }
        for (; column < metric->columns.count; column++)
            table_real(out, compared_value_in(row, column, &next).exclusive);
        table_end_row(out);
    }
}

static struct human relative_change(double before, double after)
{
    if (before == 0)
        return (struct human){"new"};
    return after == 0 ? (struct human){"gone"}
                      : human_printf("%+.1f%%", 100 * (after - before) / fabs(before));
}

static void write_changes(const struct comparison *comparison, const struct compared_metric *metric,
                          struct buf *out)
{
    struct change top[MOST_CHANGES + 1];
    const size_t count = changes_find(comparison, metric, top);
    if (!count) {
        buf_text(out, "\nNo function changed.\n");
        return;
    }
    const struct unit unit = metric_unit(&metric->metric);
    const struct text_column columns[] = {
        {{"base", COLUMN_REAL}, 10, 0, unit},
        {{"other", COLUMN_REAL}, 10, 1, unit},
        {{"change"}, 9, 1},
        {{"what changed most, and in which run"}, 0, 2, .longest = NAME_WIDTH},
        {{""}, 0, 2}};
    buf_char(out, '\n');
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < count; i++) {
        table_real(table, top[i].before);
        table_real(table, top[i].after);
        table_text(table, relative_change(top[i].before, top[i].after).text);
        table_str(table, function_label(top[i].function));
        buf_printf(table_draft(table), "in %s", column_name(comparison, metric, top[i].column));
        table_add_draft(table);
        table_end_row(table);
    }
    text_table_end(&text);
}

static void write_totals(const struct comparison *comparison, const struct compared_metric *metric,
                         struct buf *out)
{
    const struct text_column columns[] = {
        {{"total", COLUMN_REAL}, 21, 0, metric_unit(&metric->metric)},
        {{"change"}, 9, 1},
        {{"run"}, 0, 2}};
    const struct compared_column *runs = metric->columns.items;
    const double base = runs[metric->base].busy;
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < metric->columns.count; i++) {
        const bool changed = runs[i].busy != base;
        table_real(table, runs[i].busy);
        table_text(table, changed ? relative_change(base, runs[i].busy).text : NULL);
        table_text(table, column_name(comparison, metric, i));
        table_end_row(table);
    }
    text_table_end(&text);
}

static void write_metric(const struct comparison *comparison, const struct compared_metric *metric,
                         struct buf *out)
{
    buf_text(out, "\n== ");
    metric_title(out, &metric->metric);
    buf_printf(out, " (%s)\n\n", metric->metric.folder);
    write_totals(comparison, metric, out);
    if (first_compared(comparison, metric) < metric->columns.count)
        write_changes(comparison, metric, out);
}

static void write_opening(const struct comparison *comparison, struct headline *headline,
                          struct buf *out)
{
    buf_printf(out, "%zu run%s. The base is ", comparison->runs.count,
               plural(comparison->runs.count));
    name_within(out, str_of(comparison->runs.items[comparison->base].name), PATH_MAX);
    buf_text(out, ".\n");
    if (comparison->runs.count > 1)
        compare_headline(comparison, headline, out);
    buf_char(out, '\n');
    problems_banner(&comparison->problems, out);
    buf_text(
        out,
        "Figures are exclusive, and summed over workers without an MPI library's idle threads.\n"
        "Changes are from the base, which base=PATH chooses, or else from a run that has the "
        "metric.\n");
}

void compare_summary(const struct comparison *comparison, struct headline *headline,
                     struct buf *out)
{
    if (!comparison->runs.count) {
        buf_text(out, "No run with a profile or a trace lies within three levels of the root.\n");
        return;
    }
    write_opening(comparison, headline, out);
    if (comparison->joins_metrics)
        write_metric(comparison, &comparison->seconds, out);
    for (size_t i = 0; i < comparison->metrics.count; i++)
        write_metric(comparison, &comparison->metrics.items[i], out);
}
