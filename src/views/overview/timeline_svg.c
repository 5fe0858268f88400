/*
 * A cell is split by height: MPI's share rises from the bottom in blue, and the other calls' share
 * lies on top of it in the colour of the function that took most. So calls far shorter than a
 * pixel still show in their true proportion.
 */
#include "views/overview/timeline_svg.h"

#include "views/svg/svg.h"
#include "views/text/human.h"

#include <math.h>

enum {
    PLOT_WIDTH = OVERVIEW_MOST_COLUMNS,
    LEFT = 84,
    WIDTH = LEFT + PLOT_WIDTH + 32,
    TOP = SVG_HEADING_HEIGHT + 4,
    TALLEST_PLOT = 640,
    TALLEST_ROW = 36,
    LEAST_GAPPED_ROW = 8,
    AXIS_HEIGHT = 36,
    MOST_JOINED_SEGMENTS = 64, /* with more, the lines between them would hide the rows */
    KEYS_ACROSS = 4,
    KEY_HEIGHT = 20,
    /* The colours of one activity: some for single names, and then these two. */
    MOST_NAMED = 8,
    KEY_OTHERS = MOST_NAMED,
    KEY_SETUP,
    KEY_COUNT
};

#define PATH_COLOR "#111"

static const struct palette {
    size_t named;
    const char *colors[KEY_COUNT], *others;
} palettes[ACTIVITIES] = {
    [ACTIVITY_WORK] = {MOST_NAMED,
                       {"#f4a950", "#86c07a", "#e8705f", "#f5dc6e", "#e8a0c0", "#b07a45", "#c5d66f",
                        "#4c9160", "#c4beb4"},
                       "other functions"},
    [ACTIVITY_MPI] = {3,
                      {"#3577c2", "#74b5e8", "#1d4380", [KEY_OTHERS] = "#8f96d9", "#dde7f2"},
                      "other MPI calls"}};

struct keys {
    uint32_t names[MOST_NAMED];
    size_t count;
    bool used[KEY_COUNT];
};

struct picture {
    const struct overview *overview;
    size_t row_height, bar_height;
    struct keys keys[ACTIVITIES];
    bool has_path;
    struct buf *out;
};

/* Heights in pixels. */
struct bar {
    size_t heights[ACTIVITIES];
};

/* One worker among the many of a row still gets a pixel: it may be the one that all wait for. */
static struct bar bar_of(const struct picture *picture, size_t row, size_t column)
{
    const struct overview *overview = picture->overview;
    const float *shares = overview->cells[row * overview->column_count + column].shares;
    const double height = (double)picture->bar_height;
    const double least = 0.5 / (double)overview->rows[row].drawn;
    const double work = shares[ACTIVITY_WORK] >= least;
    const double mpi = shares[ACTIVITY_MPI] >= least;
    const double both =
        fmax(round(fmin(shares[ACTIVITY_WORK] + shares[ACTIVITY_MPI], 1) * height), work + mpi);
    const double below = fmin(fmax(round(shares[ACTIVITY_MPI] * height), mpi), both - work);
    const double above = shares[ACTIVITY_WORK] > 0 ? both - below : 0;
    return (struct bar){{[ACTIVITY_WORK] = (size_t)above, [ACTIVITY_MPI] = (size_t)below}};
}

/* These are pale: in a short run they are the longest calls, and the least interesting. */
static bool is_setup(const struct picture *picture, enum activity activity, uint32_t name)
{
    const enum call_kind kind = trace_call(picture->overview->timeline->trace, name).kind;
    return activity == ACTIVITY_MPI && (kind == CALL_INIT || kind == CALL_FINALIZE);
}

static size_t key_of(const struct picture *picture, enum activity activity, uint32_t name)
{
    const struct keys *keys = &picture->keys[activity];
    for (size_t i = 0; i < keys->count; i++)
        if (keys->names[i] == name)
            return i;
    return is_setup(picture, activity, name) ? KEY_SETUP : KEY_OTHERS;
}

/* Gives the colours to the names that cover most of the picture. */
static void choose_keys(struct picture *picture, enum activity activity)
{
    const struct overview *overview = picture->overview;
    struct keys *keys = &picture->keys[activity];
    struct map areas = {0};
    for (size_t i = 0; i < overview->row_count * overview->column_count; i++) {
        const struct bar bar =
            bar_of(picture, i / overview->column_count, i % overview->column_count);
        if (bar.heights[activity] == 0)
            continue;
        if (is_setup(picture, activity, overview->cells[i].names[activity])) {
            keys->used[KEY_SETUP] = true;
            continue;
        }
        uint64_t *area = map_put(&areas, overview->cells[i].names[activity]);
        if (area)
            *area += bar.heights[activity];
        picture->out->failed |= !area;
    }
    while (areas.count && keys->count < palettes[activity].named) {
        struct map_slot best = {0};
        for (const struct map_slot *slot = areas.slots; slot < areas.slots + areas.capacity; slot++)
            if (slot->used &&
                (slot->value > best.value || (slot->value == best.value && slot->key < best.key)))
                best = *slot;
        keys->used[keys->count] = true;
        keys->names[keys->count++] = (uint32_t)best.key;
        map_remove(&areas, best.key);
    }
    keys->used[KEY_OTHERS] = areas.count > 0;
    map_release(&areas);
}

static const char *others_of(const struct picture *picture, enum activity activity)
{
    return activity == ACTIVITY_MPI && picture->overview->timeline->trace->recorded
               ? "other collectives"
               : palettes[activity].others;
}

static struct str key_name(const struct picture *picture, enum activity activity, size_t key)
{
    const struct keys *keys = &picture->keys[activity];
    return key < keys->count
               ? strtab_get(&picture->overview->timeline->trace->names, keys->names[key])
               : str_of(key == KEY_SETUP ? "MPI_Init and MPI_Finalize"
                                         : others_of(picture, activity));
}

/* The part of a cell that has one colour, from the row's bottom up. */
struct band {
    size_t base, height;
};

static struct band band_of(const struct picture *picture, size_t row, size_t column,
                           enum activity activity, size_t key)
{
    const struct overview *overview = picture->overview;
    if (column == overview->column_count)
        return (struct band){0};
    const struct overview_cell *cell = &overview->cells[row * overview->column_count + column];
    if (cell->shares[activity] == 0 || key_of(picture, activity, cell->names[activity]) != key)
        return (struct band){0};
    const struct bar bar = bar_of(picture, row, column);
    return (struct band){activity == ACTIVITY_WORK ? bar.heights[ACTIVITY_MPI] : 0,
                         bar.heights[activity]};
}

/* All of one colour is one path, with a rectangle for each run of equal cells. */
static void draw_color(const struct picture *picture, enum activity activity, size_t key)
{
    const struct overview *overview = picture->overview;
    struct buf *out = picture->out;
    buf_printf(out, "<path fill=\"%s\" d=\"", palettes[activity].colors[key]);
    for (size_t row = 0; row < overview->row_count; row++) {
        const size_t bottom = row * picture->row_height + picture->bar_height;
        struct band run = {0};
        for (size_t first = 0, column = 0; column <= overview->column_count; column++) {
            const struct band band = band_of(picture, row, column, activity, key);
            if (band.base == run.base && band.height == run.height)
                continue;
            if (run.height)
                buf_printf(out, "M%zu %zuh%zuv-%zuH%zuz", first, bottom - run.base, column - first,
                           run.height, first);
            run = band;
            first = column;
        }
    }
    buf_text(out, "\"><title>");
    svg_escape(out, key_name(picture, activity, key));
    buf_text(out, "</title></path>\n");
}

static double plot_height(const struct picture *picture)
{
    return (double)(picture->overview->row_count * picture->row_height);
}

static void draw_cells(const struct picture *picture)
{
    buf_printf(picture->out,
               "<g transform=\"translate(%d %d) scale(%zu 1)\" shape-rendering=\"crispEdges\">\n",
               LEFT, TOP, PLOT_WIDTH / picture->overview->column_count);
    for (enum activity activity = 0; activity < ACTIVITIES; activity++)
        for (size_t key = 0; key < KEY_COUNT; key++)
            if (picture->keys[activity].used[key])
                draw_color(picture, activity, key);
    buf_text(picture->out, "</g>\n");
}

static double x_of(const struct picture *picture, double ns)
{
    const struct timeline *timeline = picture->overview->timeline;
    const double length = fmax(overview_seconds(picture->overview) * 1e9, 1);
    return LEFT + fmin(fmax((ns - (double)timeline->first_ns) / length, 0), 1) * PLOT_WIDTH;
}

static double y_of(const struct picture *picture, size_t row)
{
    return TOP + (double)(row * picture->row_height) + (double)picture->bar_height / 2;
}

static void draw_path(const struct picture *picture, const struct efficiency *efficiency)
{
    static const char *const strokes[] = {"#fff", PATH_COLOR}; /* a halo, and the line on it */
    const bool joined = efficiency->path.drawn.count <= MOST_JOINED_SEGMENTS;
    for (size_t layer = 0; layer < COUNT_OF(strokes); layer++) {
        buf_printf(picture->out,
                   "<path fill=\"none\" stroke-linejoin=\"round\" stroke=\"%s\" "
                   "stroke-width=\"%.1f\" d=\"",
                   strokes[layer], layer ? 2.2 : 4.4);
        for (size_t i = 0; i < efficiency->path.drawn.count; i++) {
            const struct path_segment *segment = &efficiency->path.drawn.items[i];
            buf_printf(picture->out, "%c%.1f %.1fH%.1f", i && joined ? 'L' : 'M',
                       x_of(picture, (double)segment->start),
                       y_of(picture, overview_row_of(picture->overview, segment->worker)),
                       x_of(picture, (double)segment->end));
        }
        buf_text(picture->out, "\"><title>critical path</title></path>\n");
    }
}

static bool labels_ranks(const struct overview *overview)
{
    return overview->first_threads_only || overview->rank_count == overview->timeline->worker_count;
}

static void draw_row_labels(const struct picture *picture)
{
    const struct overview *overview = picture->overview;
    size_t stride = 1;
    while (stride * picture->row_height < 16)
        stride *= 2;
    for (size_t row = 0; row < overview->row_count; row += stride) {
        struct worker id = overview_worker(overview, overview->rows[row].first);
        if (labels_ranks(overview))
            id = (struct worker){id.rank, NO_THREAD};
        svg_text(picture->out, LEFT - 8, y_of(picture, row) + 4,
                 (struct svg_font){SVG_END, SVG_MUTED, .room = LEFT - 12},
                 str_of(worker_name(id).text));
    }
    svg_text(picture->out, SVG_MARGIN + 10, TOP + plot_height(picture) / 2,
             (struct svg_font){SVG_MIDDLE, .upright = true},
             labels_ranks(overview) ? STR("rank") : STR("worker"));
}

/* Labels are spelled as time= takes them, with all the digits that tell them apart. */
static void draw_time_axis(const struct picture *picture)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const double first = (double)picture->overview->timeline->first_ns;
    const double last = (double)picture->overview->timeline->last_ns;
    const double step = fmax(svg_tick_step(last - first, 10), 1);
    const int unit = (last >= 1e3) + (last >= 1e6) + (last >= 1e9);
    const int decimals = (int)fmax(3 * unit - floor(log10(step) + 0.01), 0);
    const double y = TOP + plot_height(picture);
    svg_line(picture->out, LEFT, y + 2.5, LEFT + PLOT_WIDTH, y + 2.5, SVG_MUTED);
    for (int i = 0; i <= 10; i++) {
        const double ns = (ceil(first / step) + i) * step;
        if (ns > last)
            break;
        const double x = round(x_of(picture, ns)) + 0.5;
        svg_line(picture->out, x, y + 2, x, y + 7, SVG_MUTED);
        svg_textf(picture->out, x, y + 20, (struct svg_font){SVG_MIDDLE, SVG_MUTED}, "%.*f%s",
                  decimals, ns / pow(1000, unit), units[unit]);
    }
}

static void draw_key(const struct picture *picture, size_t place, double height, const char *color,
                     struct str name)
{
    const size_t line = place / KEYS_ACROSS;
    const double width = (double)PLOT_WIDTH / KEYS_ACROSS;
    const double x = LEFT + (double)(place % KEYS_ACROSS) * width;
    const double y = TOP + plot_height(picture) + AXIS_HEIGHT + (double)line * KEY_HEIGHT;
    svg_rect(picture->out, (struct svg_box){x, y + 6 - height / 2, 14, height}, color, name);
    svg_text(picture->out, x + 20, y + 10, (struct svg_font){.room = width - 24}, name);
}

/* Returns how many keys there are. It only counts unless `draw` is set. */
static size_t draw_legend(const struct picture *picture, bool draw)
{
    static const enum activity order[] = {ACTIVITY_MPI, ACTIVITY_WORK};
    size_t place = picture->has_path;
    if (draw && picture->has_path)
        draw_key(picture, 0, 3, PATH_COLOR, STR("critical path"));
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        for (size_t key = 0; key < KEY_COUNT; key++) {
            if (!picture->keys[order[i]].used[key])
                continue;
            if (draw)
                draw_key(picture, place, 12, palettes[order[i]].colors[key],
                         key_name(picture, order[i], key));
            place++;
        }
    }
    return place;
}

static void describe(const struct picture *picture, struct buf *out)
{
    const struct overview *overview = picture->overview;
    const struct timeline *timeline = overview->timeline;
    const struct problems *problems = &timeline->calls->problems;
    if (problems_count(problems, SEVERITY_ERROR))
        buf_text(out, "DAMAGED INPUT. ");
    if (problems_count(problems, SEVERITY_UNFINISHED))
        buf_text(out, "UNFINISHED RUN: events and whole ranks may be missing. ");
    buf_printf(out, "%zu rank%s", overview->rank_count, overview->rank_count == 1 ? "" : "s");
    if (overview->first_threads_only)
        buf_text(out, ", the first thread of each");
    else if (!labels_ranks(overview))
        buf_printf(out, " with %zu threads", timeline->worker_count);
    if (overview->row_count && overview->rows[0].drawn > 1)
        buf_printf(out, ", %zu to a row", overview->rows[0].drawn);
    buf_printf(out, ", over %s.", human_seconds(overview_seconds(overview)).text);
    if (picture->keys[ACTIVITY_MPI].count)
        buf_printf(out, " The height of blue in a row is its share of time in %s.",
                   trace_library(timeline->trace));
}

void timeline_svg(const struct overview *overview, const struct efficiency *efficiency,
                  struct buf *out)
{
    struct picture picture = {overview,
                              MIN(TALLEST_PLOT / MAX(overview->row_count, 1), TALLEST_ROW),
                              .has_path = efficiency && efficiency->path.drawn.count, .out = out};
    picture.bar_height = picture.row_height - picture.row_height / LEAST_GAPPED_ROW;
    choose_keys(&picture, ACTIVITY_WORK);
    choose_keys(&picture, ACTIVITY_MPI);
    const size_t legend_lines = (draw_legend(&picture, false) + KEYS_ACROSS - 1) / KEYS_ACROSS;

    struct buf subtitle = {0};
    describe(&picture, &subtitle);
    svg_open(out, WIDTH,
             TOP + plot_height(&picture) + (double)(AXIS_HEIGHT + legend_lines * KEY_HEIGHT + 8),
             "Timeline");
    svg_heading(out, WIDTH, "Timeline", buf_str(&subtitle));
    out->failed |= subtitle.failed;
    buf_release(&subtitle);

    if (overview->row_count) {
        draw_cells(&picture);
        draw_row_labels(&picture);
        draw_time_axis(&picture);
    }
    if (picture.has_path)
        draw_path(&picture, efficiency);
    draw_legend(&picture, true);
    svg_close(out);
}
