/* plots/COLUMN.svg: a column's mean against the step, in a band from its least to its largest. */
#include "views/series/views.h"

#include "analysis/series/curves.h"
#include "formats/format.h"
#include "model/profile/profile.h"
#include "views/svg/svg.h"

#include <inttypes.h>

enum {
    LEFT = 84,
    TOP = SVG_HEADING_HEIGHT + 10,
    PLOT_WIDTH = 720,
    PLOT_HEIGHT = 280,
    BOTTOM = TOP + PLOT_HEIGHT,
    WIDTH = LEFT + PLOT_WIDTH + 40,
    HEIGHT = BOTTOM + 56,
    MOST_TICKS = 8
};

#define LINE_COLOR "#2f6db5"
#define BAND_COLOR "#c9dcf2"
#define NOT_FINITE_COLOR "#f5bcb4"

struct axis {
    double low, high;
};

struct plot {
    const struct curve *curve;
    struct axis steps, values;
    struct buf *out;
};

/* Halves, so that the span of the largest doubles is finite. */
static double share_of(struct axis axis, double value)
{
    return (value / 2 - axis.low / 2) / (axis.high / 2 - axis.low / 2);
}

static struct axis axis_of(double low, double high)
{
    const double margin = fmax(fabs(low) * 1e-3, 1e-300);
    return !(low <= high)                                ? (struct axis){0, 1}
           : high - low > fmax(fabs(low) * 1e-9, 1e-300) ? (struct axis){low, high}
           : low == 0                                    ? (struct axis){0, 1}
           : low > 0                                     ? (struct axis){low - margin, high}
                                                         : (struct axis){low, high + margin};
}

static double x_of(const struct plot *plot, int64_t step)
{
    return LEFT + share_of(plot->steps, (double)step) * PLOT_WIDTH;
}

static double y_of(const struct plot *plot, double value)
{
    return BOTTOM - share_of(plot->values, value) * PLOT_HEIGHT;
}

static void draw_ticks(const struct plot *plot, struct axis axis, bool of_steps)
{
    const double tick =
        fmax(svg_tick_step(axis.high / 2 - axis.low / 2, MOST_TICKS / 2.0), of_steps);
    for (int i = 0; i <= MOST_TICKS; i++) {
        const double value = (ceil(axis.low / tick) + i) * tick;
        const double x = LEFT + share_of(axis, value) * PLOT_WIDTH, y = y_of(plot, value);
        if (!(value <= axis.high))
            break;
        if (of_steps) {
            svg_textf(plot->out, x, BOTTOM + 18, (struct svg_font){SVG_MIDDLE, SVG_MUTED}, "%.0f",
                      value + 0);
        } else {
            svg_line(plot->out, LEFT, round(y) + 0.5, LEFT + PLOT_WIDTH, round(y) + 0.5, SVG_RULE);
            svg_textf(plot->out, LEFT - 6, y + 4, (struct svg_font){SVG_END, SVG_MUTED}, "%.10g",
                      value + 0);
        }
    }
}

/* Each point has a bar of the band, as wide as the room to its neighbours. */
static void draw_band(const struct plot *plot)
{
    const struct curve *curve = plot->curve;
    struct buf tooltip = {0};
    for (size_t i = 0; i < curve->count; i++) {
        const struct point *point = &curve->points[i];
        const double x = x_of(plot, point->step);
        const double left = i ? (x_of(plot, point[-1].step) + x) / 2 : LEFT;
        const double right =
            i + 1 < curve->count ? (x + x_of(plot, point[1].step)) / 2 : LEFT + PLOT_WIDTH;
        if (point->not_finite)
            svg_rect(plot->out, (struct svg_box){left, TOP - 8, right - left, 6}, NOT_FINITE_COLOR,
                     STR("not finite"));
        if (!point->means.count)
            continue;
        tooltip.size = 0;
        buf_printf(&tooltip, "step %" PRId64 ": from %.6g on rank %u to %.6g on rank %u",
                   point->step, point->extremes.min, point->extremes.min_rank, point->extremes.max,
                   point->extremes.max_rank);
        const double top = y_of(plot, point->extremes.max);
        svg_rect(plot->out,
                 (struct svg_box){left, top, right - left,
                                  fmax(y_of(plot, point->extremes.min) - top, 1)},
                 BAND_COLOR, buf_str(&tooltip));
    }
    plot->out->failed |= tooltip.failed;
    buf_release(&tooltip);
}

static void draw_means(const struct plot *plot)
{
    bool joined = false;
    buf_text(plot->out, "<path fill=\"none\" stroke=\"" LINE_COLOR "\" stroke-width=\"2\" "
                        "stroke-linecap=\"round\" d=\"");
    for (size_t i = 0; i < plot->curve->count; i++) {
        const struct point *point = &plot->curve->points[i];
        if (point->means.count)
            buf_printf(plot->out, joined ? "L%.1f %.1f" : "M%.1f %.1fh0", x_of(plot, point->step),
                       y_of(plot, spread_mean(&point->means)));
        joined = point->means.count;
    }
    buf_text(plot->out, "\"/>\n");
}

static void draw(const struct curve *curve, const struct series *series, uint32_t column,
                 struct buf *out)
{
    struct axis values = {INFINITY, -INFINITY}, steps = values;
    for (size_t i = 0; i < curve->count; i++) {
        const struct point *point = &curve->points[i];
        steps = (struct axis){fmin(steps.low, (double)point->step),
                              fmax(steps.high, (double)point->step)};
        if (point->means.count)
            values = (struct axis){fmin(values.low, point->extremes.min),
                                   fmax(values.high, point->extremes.max)};
    }
    const struct plot plot = {curve, axis_of(steps.low, steps.high),
                              axis_of(values.low, values.high), out};
    const char *name = strtab_get(&series->names, column).data;
    svg_open(out, WIDTH, HEIGHT, name);
    svg_heading(out, WIDTH, name,
                STR("The mean over the ranks, and their range. Red marks steps with values that "
                    "are not finite."));
    draw_ticks(&plot, plot.values, false);
    draw_ticks(&plot, plot.steps, true);
    draw_band(&plot);
    draw_means(&plot);
    svg_text(out, LEFT + PLOT_WIDTH / 2.0, BOTTOM + 40, (struct svg_font){SVG_MIDDLE, SVG_MUTED},
             series->has_steps ? STR("step") : STR("row"));
    svg_close(out);
}

/* Adds each plot's name, and gives the column of the one that is `wanted`. */
static int name_plots(const struct series *series, struct strtab *names, const char *wanted,
                      uint32_t *column, struct error *err)
{
    struct strtab stems = {0};
    struct buf name = {0};
    for (uint32_t i = 0; i < series->columns.count && !name.failed; i++) {
        if (!series->columns.items[i].has_numbers || series->columns.items[i].role == ROLE_STEP)
            continue;
        const char *stem = metric_folder(&stems, strtab_get(&series->names, i));
        name.size = 0;
        buf_printf(&name, "%s.svg", stem ? stem : "");
        name.failed |= !stem || strtab_add(names, buf_str(&name)) == STRTAB_NONE;
        if (str_is(buf_str(&name), wanted))
            *column = i;
    }
    const int result = buf_check(&name, err);
    buf_release(&name);
    strtab_release(&stems);
    return result;
}

int series_plot_names(const struct scope *scope, struct strtab *names, struct error *err)
{
    const struct series *series = scope->run->format->series(scope, err);
    uint32_t unused;
    const int result = series ? name_plots(series, names, "", &unused, err) : error_code(err);
    memo_put(series);
    return result;
}

int series_plot(const struct scope *scope, const char *name, struct buf *out, struct error *err)
{
    const struct series_curves *curves = series_curves_get(scope, err);
    if (!curves)
        return error_code(err);
    struct strtab names = {0};
    uint32_t column = NO_COLUMN;
    int result = name_plots(curves->series, &names, name, &column, err);
    if (result == 0 && column == NO_COLUMN)
        result = FAIL(err, ESTALE, "the column is gone");
    if (result == 0)
        draw(&curves->columns[column], curves->series, column, out);
    strtab_release(&names);
    memo_put(curves);
    return result;
}
