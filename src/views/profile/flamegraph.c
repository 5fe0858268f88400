#include "views/profile/flamegraph.h"

#include "analysis/profile/hotspots.h"
#include "analysis/profile/outline.h"
#include "base/hash.h"
#include "views/svg/svg.h"
#include "views/text/human.h"

#include <math.h>

enum {
    WIDTH = 1200,
    PLOT_WIDTH = WIDTH - 2 * SVG_MARGIN,
    ROW_HEIGHT = 19,
    PADDING = 4,
    NARROWEST_LABEL = 30,
    LONGEST_TOOLTIP = 300,
    MOST_FRAMES = 10000
};

/* In pixels. Narrower frames are never drawn. */
#define NARROWEST_FRAME 0.4

struct flames {
    const struct metric *metric;
    double total;
    double floor; /* the lower edge of the picture's lowest row */
    struct buf tooltip;
};

/* A function keeps its shade wherever it occurs. */
static const char *colour_of(const struct function_spec *function)
{
    static const char *const warm[] = {"#f6b26b", "#f9cb7c", "#f4a27a",
                                       "#fbd98e", "#f2b88f", "#f7c05a"};
    static const char *const cool[] = {"#9cc3e6", "#b0d0ee", "#8db8e0"};
    const uint64_t hash = hash_bytes(0, function->name.data, function->name.size);
    if (function->call.kind == CALL_TRACER_OVERHEAD || function->call.kind == CALL_SERVICE_LOOP)
        return SVG_RULE;
    return call_waits(function->call) ? cool[hash % COUNT_OF(cool)] : warm[hash % COUNT_OF(warm)];
}

static double width_of(const struct flames *flames, double value)
{
    return flames->total > 0 && value > 0 ? fmin(value / flames->total, 1) * PLOT_WIDTH : 0;
}

/* The narrowest width to draw, so that the picture's size is bounded. */
static double narrowest_frame(const struct flames *flames, const struct outline *outline)
{
    double narrowest = NARROWEST_FRAME;
    for (;;) {
        size_t count = 0;
        for (size_t i = 0; i < outline->count; i++)
            count += width_of(flames, outline->rows[i].inclusive) >= narrowest;
        if (count <= MOST_FRAMES)
            return narrowest;
        narrowest *= 2;
    }
}

static void draw_frame(struct flames *flames, const struct function_spec *function,
                       const struct outline_row *row, double x, struct buf *out)
{
    const double width = width_of(flames, row->inclusive);
    const double y = flames->floor - (row->depth + 1.0) * ROW_HEIGHT;
    struct buf *tooltip = &flames->tooltip;
    tooltip->size = 0;
    name_within(tooltip, function->name, LONGEST_TOOLTIP);
    buf_printf(tooltip, ": %s (%.1f%%), of which %s exclusive",
               human_amount(flames->metric, row->inclusive).text,
               100 * row->inclusive / flames->total,
               human_amount(flames->metric, row->exclusive).text);
    const double gap = width > 3 ? 1 : 0;
    svg_rect(out, (struct svg_box){x, y, width - gap, ROW_HEIGHT - 1}, colour_of(function),
             buf_str(tooltip));
    if (width >= NARROWEST_LABEL)
        svg_text(out, x + PADDING, y + ROW_HEIGHT - 6,
                 (struct svg_font){.room = width - 2 * PADDING}, function_label(function));
}

static void draw_heading(struct flames *flames, const struct profile *profile, bool flat,
                         struct buf *out)
{
    struct buf *text = &flames->tooltip;
    metric_title(text, flames->metric);
    buf_printf(text, ": %s over all workers. %s. Blue is %s and waiting.",
               human_amount(flames->metric, flames->total).text,
               flat ? "No call paths were recorded, so width is the exclusive share"
                    : "Width is the inclusive share, and callees lie on their callers",
               profile_library(profile));
    svg_heading(out, WIDTH, "Flame graph", buf_str(text));
}

int flamegraph_render(const struct profile *profile, const struct metric *metric, struct buf *out,
                      struct error *err)
{
    struct outline outline;
    int result = outline_build(&outline, profile, metric, err);
    if (result < 0)
        return result;
    struct flames flames = {.metric = metric, .total = outline.total};
    const double narrowest = narrowest_frame(&flames, &outline);
    uint32_t rows = 0;
    for (size_t i = 0; i < outline.count; i++)
        if (width_of(&flames, outline.rows[i].inclusive) >= narrowest)
            rows = MAX(rows, outline.rows[i].depth + 1);
    flames.floor = SVG_HEADING_HEIGHT + (double)rows * ROW_HEIGHT;

    svg_open(out, WIDTH, flames.floor + SVG_MARGIN, "Flame graph");
    draw_heading(&flames, profile, outline_is_flat(&outline), out);
    double next_x[DEEPEST_NODE + 2] = {SVG_MARGIN}; /* by depth */
    for (size_t i = 0; i < outline.count; i++) {
        const struct outline_row *row = &outline.rows[i];
        const double x = next_x[row->depth], width = width_of(&flames, row->inclusive);
        next_x[row->depth] += width;
        next_x[row->depth + 1] = x;
        if (width >= narrowest)
            draw_frame(&flames, profile_function(profile, row->function), row, x, out);
    }
    svg_close(out);
    result = buf_check(&flames.tooltip, err);
    buf_release(&flames.tooltip);
    outline_release(&outline);
    return result;
}
