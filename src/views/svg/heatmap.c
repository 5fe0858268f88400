#include "views/svg/heatmap.h"

#include "base/array.h"
#include "views/svg/svg.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BINS = 128,     /* on each axis */
    MOST_WITH_TIPS = 32, /* beyond so many bins, cells are too many for a tooltip each */
    LONGEST_SIDE = 512,  /* of the matrix, in pixels */
    LARGEST_CELL = 72,
    LEAST_NUMBERED = 56, /* a cell this wide shows its value */
    LEFT = 76,
    TOP = SVG_HEADING_HEIGHT + 44,
    LEGEND_WIDTH = 130,
    LEAST_WIDTH = 560,
    LEGEND_STEP = 16,
    LOGARITHMIC_FROM = 100 /* the ratio of the largest bin to the smallest */
};

static const char *const shades[] = {"#cfe3f3", "#b0d0ea", "#8dbadf", "#69a2d2", "#4a89c2",
                                     "#3170ae", "#1e5896", "#124179", "#0a2c58"};
enum {
    SHADES = COUNT_OF(shades)
};

struct layout {
    size_t rows, columns; /* bins */
    size_t cell;          /* pixels */
    double least, most;   /* of the bins above 0 */
    bool logarithmic;
    struct human (*format)(double value);
};

/* How many indexes share a bin. */
static size_t bin_span(const struct heatmap_axis *axis)
{
    return MAX((axis->count + MOST_BINS - 1) / MOST_BINS, 1);
}

static size_t bin_count(const struct heatmap_axis *axis)
{
    return (axis->count + bin_span(axis) - 1) / bin_span(axis);
}

static size_t label_of(const struct heatmap_axis *axis, size_t index)
{
    return axis->labels ? axis->labels[index] : index;
}

void heatmap_add(struct heatmap *map, size_t row, size_t column, double value)
{
    if (map->failed || row >= map->rows.count || column >= map->columns.count || !(value > 0))
        return;
    const size_t width = bin_count(&map->columns);
    if (!map->bins)
        map->bins = array_new(bin_count(&map->rows) * width, sizeof *map->bins);
    if (map->bins)
        map->bins[row / bin_span(&map->rows) * width + column / bin_span(&map->columns)] += value;
    else
        map->failed = true;
}

static struct layout lay_out(const struct heatmap *map)
{
    struct layout layout = {bin_count(&map->rows), bin_count(&map->columns), .least = INFINITY,
                            .format = map->format ? map->format : human_count};
    layout.cell = MIN(LONGEST_SIDE / MAX(MAX(layout.rows, layout.columns), 1), LARGEST_CELL);
    for (size_t i = 0; i < layout.rows * layout.columns; i++) {
        if (map->bins[i] > 0)
            layout.least = fmin(layout.least, map->bins[i]);
        layout.most = fmax(layout.most, map->bins[i]);
    }
    layout.logarithmic = !map->linear && layout.most >= layout.least * LOGARITHMIC_FROM;
    return layout;
}

/* An index into `shades`, or -1 for an empty bin. */
static int shade_of(const struct layout *layout, double value)
{
    if (!(value > 0))
        return -1;
    const double share = layout->logarithmic
                             ? log(value / layout->least) / log(layout->most / layout->least)
                             : value / layout->most;
    return (int)fmin(share * SHADES, SHADES - 1);
}

static void describe_bin(const struct heatmap_axis *axis, size_t bin, struct buf *out)
{
    const size_t first = bin * bin_span(axis);
    const size_t last = MIN(first + bin_span(axis), axis->count) - 1;
    buf_printf(out, "%s %zu", axis->title, label_of(axis, first));
    if (last != first)
        buf_printf(out, "-%zu", label_of(axis, last));
}

static void draw_large_cells(const struct heatmap *map, const struct layout *layout,
                             struct buf *out)
{
    struct buf tip = {0};
    const double cell = (double)layout->cell;
    for (size_t i = 0; i < layout->rows * layout->columns; i++) {
        const int shade = shade_of(layout, map->bins[i]);
        if (shade < 0)
            continue;
        const size_t row = i / layout->columns;
        const size_t column = i % layout->columns;
        const struct human value = layout->format(map->bins[i]);
        tip.size = 0;
        describe_bin(&map->rows, row, &tip);
        buf_text(&tip, ", ");
        describe_bin(&map->columns, column, &tip);
        buf_printf(&tip, ": %s", value.text);
        const struct svg_box box = {LEFT + (double)column * cell, TOP + (double)row * cell,
                                    cell - 1, cell - 1};
        svg_rect(out, box, shades[shade], buf_str(&tip));
        if (layout->cell >= LEAST_NUMBERED)
            svg_text(out, box.x + cell / 2, box.y + cell / 2 + 4,
                     (struct svg_font){SVG_MIDDLE, shade >= SHADES / 2 ? "#fff" : NULL},
                     str_of(value.text));
    }
    out->failed |= tip.failed;
    buf_release(&tip);
}

/* A path for each shade, with a stroke for each run of cells in a row. */
static void draw_small_cells(const struct heatmap *map, const struct layout *layout,
                             struct buf *out)
{
    buf_printf(out,
               "<g transform=\"translate(%d %d) scale(%zu) translate(0 .5)\" "
               "shape-rendering=\"crispEdges\">\n",
               LEFT, TOP, layout->cell);
    for (int shade = 0; shade < SHADES; shade++) {
        buf_printf(out, "<path stroke=\"%s\" d=\"M0 0", shades[shade]);
        for (size_t row = 0; row < layout->rows; row++) {
            const double *bins = &map->bins[row * layout->columns];
            for (size_t first = 0, end = 0; first < layout->columns; first = ++end) {
                while (end < layout->columns && shade_of(layout, bins[end]) == shade)
                    end++;
                if (end > first)
                    buf_printf(out, "M%zu %zuh%zu", first, row, end - first);
            }
        }
        buf_text(out, "\"/>\n");
    }
    buf_text(out, "</g>\n");
}

/* Every how many bins there is a label: a power of two, as counts of workers tend to be. */
static size_t label_stride(size_t cell, double room)
{
    size_t stride = 1;
    while ((double)(stride * cell) < room)
        stride *= 2;
    return stride;
}

static void draw_axes(const struct heatmap *map, const struct layout *layout, struct buf *out)
{
    const double cell = (double)layout->cell;
    const double widest = (double)label_of(&map->columns, map->columns.count - 1);
    const size_t across = label_stride(layout->cell, 8 * floor(log10(widest + 1)) + 16);
    for (size_t bin = 0; bin < layout->columns; bin += across)
        svg_textf(out, LEFT + ((double)bin + 0.5) * cell, TOP - 7,
                  (struct svg_font){SVG_MIDDLE, SVG_MUTED}, "%zu",
                  label_of(&map->columns, bin * bin_span(&map->columns)));
    for (size_t bin = 0; bin < layout->rows; bin += label_stride(layout->cell, 16))
        svg_textf(out, LEFT - 7, TOP + ((double)bin + 0.5) * cell + 4,
                  (struct svg_font){SVG_END, SVG_MUTED}, "%zu",
                  label_of(&map->rows, bin * bin_span(&map->rows)));
    svg_text(out, LEFT + (double)layout->columns * cell / 2, TOP - 27,
             (struct svg_font){SVG_MIDDLE}, str_of(map->columns.title));
    svg_text(out, SVG_MARGIN + 10, TOP + (double)layout->rows * cell / 2,
             (struct svg_font){SVG_MIDDLE, .upright = true}, str_of(map->rows.title));
}

static void draw_legend(const struct heatmap *map, const struct layout *layout, struct buf *out)
{
    const struct svg_font font = {.color = SVG_MUTED};
    const double x = (double)(LEFT + layout->columns * layout->cell + 20);
    const double bottom = TOP + SHADES * LEGEND_STEP;
    for (int shade = 0; shade < SHADES; shade++)
        svg_rect(out, (struct svg_box){x, bottom - (shade + 1) * LEGEND_STEP, 14, LEGEND_STEP},
                 shades[shade], STR(""));
    svg_text(out, x + 20, TOP + 10, font, str_of(layout->format(layout->most).text));
    svg_text(out, x + 20, bottom - 1, font,
             str_of(layout->format(layout->logarithmic ? layout->least : 0).text));
    if (layout->logarithmic)
        svg_text(out, x + 20, (TOP + bottom) / 2 + 4, font, STR("log scale"));
    if (bin_span(&map->rows) * bin_span(&map->columns) > 1) {
        svg_text(out, x, bottom + 24, font, STR("A cell sums"));
        svg_textf(out, x, bottom + 40, font, "%zu \u00d7 %zu pairs", bin_span(&map->rows),
                  bin_span(&map->columns));
    }
}

static void open_picture(const struct heatmap *map, double width, double height, struct buf *out)
{
    svg_open(out, width, height, map->title);
    svg_heading(out, width, map->title, str_of(map->subtitle ? map->subtitle : ""));
}

void heatmap_svg(const struct heatmap *map, struct buf *out)
{
    out->failed |= map->failed;
    if (!map->bins) {
        open_picture(map, LEAST_WIDTH, SVG_HEADING_HEIGHT + 30, out);
        svg_text(out, SVG_MARGIN, SVG_HEADING_HEIGHT + 12, (struct svg_font){0},
                 str_of(map->if_empty ? map->if_empty : "Nothing to show."));
        svg_close(out);
        return;
    }
    const struct layout layout = lay_out(map);
    const struct svg_box box = {LEFT, TOP, (double)(layout.columns * layout.cell),
                                (double)(layout.rows * layout.cell)};
    open_picture(map, fmax(LEFT + box.width + LEGEND_WIDTH, LEAST_WIDTH),
                 TOP + fmax(box.height, SHADES * LEGEND_STEP + 44) + SVG_MARGIN, out);
    svg_rect(out, box, SVG_GROUND, STR(""));
    if (MAX(layout.rows, layout.columns) <= MOST_WITH_TIPS)
        draw_large_cells(map, &layout, out);
    else
        draw_small_cells(map, &layout, out);
    draw_axes(map, &layout, out);
    draw_legend(map, &layout, out);
    svg_close(out);
}

void heatmap_release(struct heatmap *map)
{
    free(map->bins);
    map->bins = NULL;
}
