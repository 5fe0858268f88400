#include "views/compare/compare.h"

#include "analysis/profile/changes.h"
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
    return comparison->runs.items[metric->columns.items[column].run];
}

void compare_table(const struct comparison *comparison, const struct compared_metric *metric,
                   struct table *out)
{
    static const struct column last[] = {{"sum", COLUMN_REAL}, {"module"}, {"file"}, {0}};
    table_column(out, "function", COLUMN_TEXT);
    for (size_t column = 0; column < metric->columns.count; column++)
        table_column(out, column_name(comparison, metric, column), COLUMN_REAL);
    table_columns(out, last);
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct compared_function *row = &metric->functions.items[i];
        table_str(out, row->function->name);
        for (size_t column = 0, next = 0; column < metric->columns.count; column++)
            table_real(out, compared_value_in(row, column, &next).exclusive);
        table_real(out, row->sum);
        table_str(out, row->function->module);
        table_str(out, row->function->file);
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
    const size_t count = changes_find(metric, top);
    if (!count) {
        buf_text(out, "\nNo function changed.\n");
        return;
    }
    const struct unit unit = metric_unit(&metric->metric);
    const struct text_column columns[] = {
        {{"first", COLUMN_REAL}, 10, 0, unit},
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
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < metric->columns.count; i++) {
        const bool changed = runs[i].busy != runs[0].busy;
        table_real(table, runs[i].busy);
        table_text(table, changed ? relative_change(runs[0].busy, runs[i].busy).text : NULL);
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
    if (metric->columns.count > 1)
        write_changes(comparison, metric, out);
}

void compare_summary(const struct comparison *comparison, struct buf *out)
{
    problems_banner(&comparison->problems, out);
    if (!comparison->runs.count) {
        buf_text(out, "No run with a profile or a trace lies within three levels of the root.\n");
        return;
    }
    buf_printf(
        out,
        "%zu run%s. Figures are exclusive, and summed over workers without an MPI library's idle\n"
        "threads. Changes are from the first run that has the metric.\n",
        comparison->runs.count, plural(comparison->runs.count));
    for (size_t i = 0; i < comparison->metrics.count; i++)
        write_metric(comparison, &comparison->metrics.items[i], out);
}
