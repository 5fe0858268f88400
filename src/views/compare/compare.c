#include "views/compare/compare.h"

#include "analysis/profile/hotspots.h"
#include "base/escape.h"
#include "base/table.h"
#include "views/output/amount.h"
#include "views/output/human.h"

#include <math.h>

enum {
    MOST_CHANGES = 10,
    NAME_WIDTH = 44
};

static const char *column_name(const struct comparison *comparison,
                               const struct compared_metric *metric, size_t column)
{
    return comparison->runs.items[metric->columns.items[column].run];
}

/* A function's value in each column in turn: `next` starts at 0, and `column` counts up from 0. */
static struct compared_value value_in(const struct compared_function *row, size_t column,
                                      size_t *next)
{
    if (*next < row->value_count && row->values[*next].column == column)
        return row->values[(*next)++];
    return (struct compared_value){0};
}

void compare_table(const struct comparison *comparison, const struct compared_metric *metric,
                   struct buf *out)
{
    cell_text(out, "function");
    for (size_t column = 0; column < metric->columns.count; column++)
        cell_text(out, column_name(comparison, metric, column));
    buf_text(out, "sum\tmodule\tfile\n");
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct compared_function *row = &metric->functions.items[i];
        cell_str(out, row->function->name);
        for (size_t column = 0, next = 0; column < metric->columns.count; column++)
            cell_double(out, value_in(row, column, &next).exclusive);
        cell_double(out, row->sum);
        cell_str(out, row->function->module);
        cell_str(out, row->function->file);
        row_end(out);
    }
}

/* A function in the run where it is farthest from the first run. */
struct change {
    const struct function_spec *function;
    size_t column;
    double before, after;
};

static double size_of(const struct change *change)
{
    return fabs(change->after - change->before);
}

static struct change largest_change(const struct compared_function *row, size_t columns)
{
    size_t next = 0;
    const double before = value_in(row, 0, &next).busy;
    struct change largest = {row->function, 0, before, before};
    for (size_t column = 1; column < columns; column++) {
        const struct change change = {row->function, column, before,
                                      value_in(row, column, &next).busy};
        if (size_of(&change) > size_of(&largest))
            largest = change;
    }
    return largest;
}

/* Returns how many there are. */
static size_t find_changes(const struct compared_metric *metric,
                           struct change top[static MOST_CHANGES + 1])
{
    size_t count = 0;
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct change change =
            largest_change(&metric->functions.items[i], metric->columns.count);
        if (!change.column || (change.function->flags & FUNCTION_OVERLAPS))
            continue;
        size_t at = count;
        for (; at > 0 && size_of(&change) > size_of(&top[at - 1]); at--)
            top[at] = top[at - 1];
        top[at] = change;
        count = MIN(count + 1, MOST_CHANGES);
    }
    return count;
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
    const size_t count = find_changes(metric, top);
    if (!count) {
        buf_text(out, "\nNo function changed.\n");
        return;
    }
    buf_printf(out, "\n%10s %10s %9s  %s\n", "first", "other", "change",
               "what changed most, and in which run");
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, "%10s %10s %9s  ", amount_of(&metric->metric, top[i].before).text,
                   amount_of(&metric->metric, top[i].after).text,
                   relative_change(top[i].before, top[i].after).text);
        name_within(out, function_label(top[i].function), NAME_WIDTH);
        buf_text(out, "  in ");
        escape_plain(out, str_of(column_name(comparison, metric, top[i].column)));
        buf_char(out, '\n');
    }
}

static void write_metric(const struct comparison *comparison, const struct compared_metric *metric,
                         struct buf *out)
{
    buf_text(out, "\n== ");
    metric_title(out, &metric->metric);
    buf_printf(out, " (%s)\n\n%21s %9s  %s\n", metric->metric.folder, "total", "change", "run");
    const struct compared_column *columns = metric->columns.items;
    for (size_t i = 0; i < metric->columns.count; i++) {
        const bool changed = columns[i].busy != columns[0].busy;
        buf_printf(out, "%21s %9s  ", amount_of(&metric->metric, columns[i].busy).text,
                   changed ? relative_change(columns[0].busy, columns[i].busy).text : "");
        escape_plain(out, str_of(column_name(comparison, metric, i)));
        buf_char(out, '\n');
    }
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
        comparison->runs.count, comparison->runs.count == 1 ? "" : "s");
    for (size_t i = 0; i < comparison->metrics.count; i++)
        write_metric(comparison, &comparison->metrics.items[i], out);
}
