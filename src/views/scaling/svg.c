#include "views/scaling/views.h"

#include "analysis/efficiency/grade.h"
#include "views/svg/svg.h"

#include <math.h>

enum {
    MOST_COLUMNS = 32,
    LEFT = 290,
    LEAST_TABLE_WIDTH = 420,
    LEAST_COLUMN = 72,
    PLOT_TOP = SVG_HEADING_HEIGHT + 14,
    PLOT_HEIGHT = 220,
    PLOT_BOTTOM = PLOT_TOP + PLOT_HEIGHT,
    TABLE_TOP = PLOT_BOTTOM + 40,
    ROW = 21,
    GROUP_GAP = 7
};

/* Weak scalability of a strongly scaled series would dwarf all else, so lines stop here. */
#define HIGHEST_PLOTTED 1.5

static const struct curve {
    const char *title, *color;
    unsigned metric;
    bool dashed;
} curves[] = {{"Global efficiency, strong", SVG_INK, SCALING_STRONG_GLOBAL},
              {"Global efficiency, weak", "#9aa5b1", SCALING_WEAK_GLOBAL},
              {"Parallel efficiency", "#2f6db5", POP_PARALLEL},
              {"Load balance", "#d98a1f", POP_LOAD_BALANCE, true},
              {"Serialisation efficiency", "#8a5bb0", POP_SERIALISATION, true},
              {"Transfer efficiency", "#2a9d8f", POP_TRANSFER, true}};

struct chart {
    const struct scaling *scaling;
    size_t columns;
    double column_width;
    double top; /* the largest efficiency on the axis */
    struct buf *out;
};

/* With more runs than columns, they are taken evenly from the smallest to the largest. */
static const struct scaling_run *run_at(const struct chart *chart, size_t column)
{
    const size_t last = chart->scaling->runs.count - 1;
    return &chart->scaling->runs.items[column ? column * last / (chart->columns - 1) : 0];
}

static double x_of(const struct chart *chart, size_t column)
{
    return LEFT + ((double)column + 0.5) * chart->column_width;
}

static double y_of(const struct chart *chart, double value)
{
    return PLOT_BOTTOM - value / chart->top * PLOT_HEIGHT;
}

static double plotted(const struct chart *chart, size_t column, const struct curve *curve)
{
    const struct scaling_run *run = run_at(chart, column);
    const double value = run->values[curve->metric];
    return run->flag || value < 0 || value > HIGHEST_PLOTTED ? NAN : value;
}

static double axis_top(const struct chart *chart)
{
    double top = 1;
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        for (size_t column = 0; column < chart->columns; column++)
            top = fmax(top, plotted(chart, column, &curves[i]));
    return top;
}

static void draw_curve(const struct chart *chart, size_t index)
{
    const struct curve *curve = &curves[index];
    struct buf *out = chart->out;
    const int key_y = PLOT_TOP + 10 + 22 * (int)index;
    buf_printf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s d=\"M%d %dh26",
               curve->color, curve->dashed ? " stroke-dasharray=\"5 3\"" : "", SVG_MARGIN, key_y);
    bool joined = false;
    for (size_t column = 0; column < chart->columns; column++) {
        const double value = plotted(chart, column, curve);
        if (!isnan(value))
            buf_printf(out, "%c%.1f %.1f", joined ? 'L' : 'M', x_of(chart, column),
                       y_of(chart, value));
        joined = !isnan(value);
    }
    buf_text(out, "\"/>\n");
    for (size_t column = 0; column < chart->columns; column++)
        if (!isnan(plotted(chart, column, curve)))
            buf_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n",
                       x_of(chart, column), y_of(chart, plotted(chart, column, curve)),
                       curve->color);
    svg_text(out, SVG_MARGIN + 34, key_y + 4, (struct svg_font){0}, str_of(curve->title));
}

static void draw_plot(const struct chart *chart)
{
    const double right = LEFT + (double)chart->columns * chart->column_width;
    for (int percent = 0; percent <= chart->top * 100; percent += 20) {
        const double y = round(y_of(chart, percent / 100.0)) + 0.5;
        svg_line(chart->out, LEFT, y, right, y, SVG_RULE);
        svg_textf(chart->out, LEFT - 6, y + 4, (struct svg_font){SVG_END, SVG_MUTED}, "%d%%",
                  percent);
    }
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        draw_curve(chart, i);
    svg_textf(chart->out, SVG_MARGIN, PLOT_TOP + 160, (struct svg_font){.color = SVG_MUTED},
              "Values above %.0f%% are not plotted.", HIGHEST_PLOTTED * 100);
}

static const char *cell_color(const struct scaling_run *run, unsigned metric)
{
    static const char *const colors[] = {
        [GRADE_GOOD] = "#cde8d3", [GRADE_FAIR] = "#fbe7b2", [GRADE_POOR] = "#f5bcb4"};
    const double value = run->values[metric];
    if (run->flag || !scaling_is_fraction(metric) || !(value <= HIGHEST_PLOTTED))
        return SVG_GROUND;
    return colors[grade_of(value)];
}

static void draw_line(const struct chart *chart, const struct scaling_line *line, double y)
{
    svg_text(chart->out, SVG_MARGIN + 16 * line->depth, y + 14,
             (struct svg_font){.bold = line->depth == 0}, str_of(line->title));
    for (size_t column = 0; column < chart->columns; column++) {
        const struct scaling_run *run = run_at(chart, column);
        const struct svg_box box = {LEFT + (double)column * chart->column_width, y,
                                    chart->column_width - 1, ROW - 1};
        svg_rect(chart->out, box, cell_color(run, line->metric), STR(""));
        svg_text(chart->out, x_of(chart, column), y + 14,
                 (struct svg_font){SVG_MIDDLE, run->flag ? SVG_MUTED : NULL},
                 str_of(scaling_value(run, line->metric).text));
    }
}

static void draw_column_heads(const struct chart *chart)
{
    svg_text(chart->out, SVG_MARGIN, PLOT_BOTTOM + 24, (struct svg_font){.color = SVG_MUTED},
             STR("Processes \u00d7 threads"));
    for (size_t column = 0; column < chart->columns; column++) {
        const struct scaling_run *run = run_at(chart, column);
        const struct svg_font small = {SVG_MIDDLE, run->flag ? "#b3261e" : SVG_MUTED, 10,
                                       .room = chart->column_width};
        svg_text(chart->out, x_of(chart, column), PLOT_BOTTOM + 24,
                 (struct svg_font){SVG_MIDDLE, .bold = true}, str_of(scaling_size(run).text));
        svg_text(chart->out, x_of(chart, column), PLOT_BOTTOM + 38, small,
                 str_of(run->flag ? run->flag : run->name));
    }
}

/* Returns where the table ends. It only measures if `chart` is NULL. */
static double draw_table(const struct scaling *scaling, const struct chart *chart)
{
    double y = TABLE_TOP;
    for (const struct scaling_line *line = scaling_lines; line->title; line++) {
        if (!scaling_shows(scaling, line))
            continue;
        y += line->opens_group ? GROUP_GAP : 0;
        if (chart)
            draw_line(chart, line, y);
        y += ROW;
    }
    return y;
}

static void describe(const struct chart *chart, struct buf *out)
{
    const struct scaling *scaling = chart->scaling;
    if (chart->columns < scaling->runs.count)
        buf_printf(out, "%zu of %zu runs. ", chart->columns, scaling->runs.count);
    if (scaling->base)
        buf_printf(out, "Scalability and speedup are relative to %s.", scaling->base->name);
    else
        buf_text(out, scaling->runs.count ? "No sound run tells its useful time." : "No runs.");
}

void scaling_svg(const struct scaling *scaling, struct buf *out)
{
    struct chart chart = {scaling, MIN(scaling->runs.count, MOST_COLUMNS), .out = out};
    const size_t table_width = MAX(chart.columns * LEAST_COLUMN, LEAST_TABLE_WIDTH);
    const double width = (double)(LEFT + table_width + SVG_MARGIN);
    struct buf subtitle = {0};
    describe(&chart, &subtitle);
    svg_open(out, width,
             chart.columns ? draw_table(scaling, NULL) + SVG_MARGIN : SVG_HEADING_HEIGHT,
             "Efficiency by size");
    svg_heading(out, width, "Efficiency by size", buf_str(&subtitle));
    if (chart.columns) {
        chart.column_width = floor((double)table_width / (double)chart.columns);
        chart.top = axis_top(&chart);
        draw_plot(&chart);
        draw_column_heads(&chart);
        draw_table(scaling, &chart);
    }
    svg_close(out);
    out->failed |= subtitle.failed;
    buf_release(&subtitle);
}
