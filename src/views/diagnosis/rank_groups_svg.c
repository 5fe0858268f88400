/* The picture of a failed job: which ranks stopped where. */
#include "views/diagnosis/views.h"

#include "views/svg/svg.h"

#include <inttypes.h>
#include <math.h>

enum {
    WIDTH = 1180,
    LABEL_WIDTH = 560,
    SCALE_WIDTH = WIDTH - LABEL_WIDTH - 2 * SVG_MARGIN,
    ROW_HEIGHT = 40,
    BAR_HEIGHT = 24,
    MOST_ROWS = 24,
    MOST_TICKS = 16
};

#define AT_FAULT_COLOR "#d9463b"
#define OTHER_COLOR "#3577c2"

static void draw_label(const struct rank_group *group, double y, struct buf *out)
{
    static const char *const fates[] = {[FATE_UNKNOWN] = "",
                                        [FATE_SILENT] = ": no sign of an end",
                                        [FATE_STOPPED] = ": ended by the launcher",
                                        [FATE_VICTIM] = ": waited for another",
                                        [FATE_FAILED] = ": failed",
                                        [FATE_FINISHED] = ": finished"};
    struct buf text = {0};
    buf_text(&text, ranges_size(&group->ranks) == 1 ? "rank " : "ranks ");
    ranges_format(&group->ranks, &text);
    buf_text(&text, fates[group->fate]);
    const struct svg_font font = {
        .color = group->at_fault ? AT_FAULT_COLOR : NULL, .bold = true, .room = LABEL_WIDTH - 20};
    svg_text(out, SVG_MARGIN, y + 10, font, buf_str(&text));
    if (group->place)
        svg_text(out, SVG_MARGIN, y + 24, (struct svg_font){.color = SVG_MUTED, .room = font.room},
                 str_of(group->place));
    out->failed |= text.failed;
    buf_release(&text);
}

/* Ranks that fall on pixels already drawn are skipped, which bounds the picture's size. */
static void draw_ranks(const struct rank_group *group, double y, double rank_width, struct buf *out)
{
    const double left = SVG_MARGIN + LABEL_WIDTH;
    svg_rect(out, (struct svg_box){left, y, SCALE_WIDTH, BAR_HEIGHT}, SVG_GROUND, STR(""));
    double drawn = 0;
    for (size_t i = 0; i < group->ranks.count; i++) {
        const struct range range = group->ranks.items[i];
        const double from = range.first * rank_width, to = (range.last + 1.0) * rank_width;
        if (to <= drawn)
            continue;
        drawn = fmax(to, from + 2);
        svg_rect(out, (struct svg_box){left + from, y, drawn - from, BAR_HEIGHT},
                 group->at_fault ? AT_FAULT_COLOR : OTHER_COLOR, STR(""));
    }
}

void rank_groups_svg(const struct rank_groups *groups, struct buf *out)
{
    const size_t rows = MIN(groups->count, (size_t)MOST_ROWS);
    const double ranks = groups->highest_rank + 1.0, rank_width = SCALE_WIDTH / ranks;
    const double bottom = SVG_HEADING_HEIGHT + (double)rows * ROW_HEIGHT;
    svg_open(out, WIDTH, bottom + SVG_MARGIN, "The ranks by where they stopped");
    svg_heading(out, WIDTH, "Where the ranks stopped",
                rows < groups->count ? STR("Those at fault are red. Not all groups are shown.")
                                     : STR("Those at fault are red."));
    for (size_t i = 0; i < rows; i++) {
        const double y = SVG_HEADING_HEIGHT + (double)i * ROW_HEIGHT;
        draw_label(&groups->items[i], y, out);
        draw_ranks(&groups->items[i], y, rank_width, out);
    }
    const uint64_t step = (uint64_t)fmax(svg_tick_step(ranks, MOST_TICKS), 1);
    for (uint64_t rank = 0; rank <= groups->highest_rank; rank += step)
        svg_textf(out, SVG_MARGIN + LABEL_WIDTH + ((double)rank + 0.5) * rank_width, bottom,
                  (struct svg_font){SVG_MIDDLE, SVG_MUTED}, "%" PRIu64, rank);
    svg_close(out);
}
