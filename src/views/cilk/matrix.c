/* How often each thief stole from each victim: as a table, a picture, and for summary.txt. */
#include "views/cilk/views.h"

#include "views/svg/heatmap.h"
#include "views/table/text.h"

enum {
    WIDEST_TEXT = 16 /* workers */
};

static void add_row(void *out, uint32_t thief, uint32_t victim, uint32_t steals)
{
    table_u64(out, thief);
    table_u64(out, victim);
    table_u64(out, steals);
    table_end_row(out);
}

int cilk_matrix_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"thief", COLUMN_U64}, {"victim", COLUMN_U64}, {"steals", COLUMN_U64}, {0}};
    const struct cilk_recording *recording = table_keep(out, cilk_recording_get(scope, err));
    if (!recording)
        return error_code(err);
    table_columns(out, columns);
    return cilk_visit_pairs(recording, add_row, out, err);
}

static void plot(void *map, uint32_t thief, uint32_t victim, uint32_t steals)
{
    heatmap_add(map, thief, victim, steals);
}

int cilk_matrix_picture(const struct cilk_recording *recording, struct buf *out, struct error *err)
{
    const uint32_t shown = cilk_shown_workers(recording);
    const struct human subtitle =
        human_printf("Worker %u is the main thread", recording->workers - 1);
    struct heatmap map = {.title = "Steals",
                          .subtitle = recording->workers ? subtitle.text : NULL,
                          .if_empty = "Nothing was stolen.",
                          .rows = {"thief", shown},
                          .columns = {"victim", shown}};
    const int result = cilk_visit_pairs(recording, plot, &map, err);
    heatmap_svg(&map, out);
    heatmap_release(&map);
    return result;
}

static void fill_grid(void *arg, uint32_t thief, uint32_t victim, uint32_t steals)
{
    uint32_t(*grid)[WIDEST_TEXT] = arg;
    if (thief < WIDEST_TEXT && victim < WIDEST_TEXT)
        grid[thief][victim] = steals;
}

int cilk_matrix_text(const struct cilk_recording *recording, struct buf *out, struct error *err)
{
    const uint32_t shown = cilk_shown_workers(recording);
    if (shown > WIDEST_TEXT || recording->total.records[CILK_STEAL] == 0)
        return 0;
    uint32_t grid[WIDEST_TEXT][WIDEST_TEXT] = {0};
    if (cilk_visit_pairs(recording, fill_grid, grid, err) < 0)
        return error_code(err);
    int width = 3;
    for (size_t most = recording->total.records[CILK_STEAL]; most >= 100; most /= 10)
        width++;
    struct human names[WIDEST_TEXT];
    struct text_column columns[1 + WIDEST_TEXT] = {{{"", COLUMN_U64}, 6}};
    for (uint32_t victim = 0; victim < shown; victim++) {
        names[victim] = human_printf("%u", victim);
        columns[1 + victim] = (struct text_column){{names[victim].text, COLUMN_U64}, width, 1};
    }
    buf_text(out, "\nSteals by thief (down) and victim (across):\n");
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, 1 + shown, out);
    for (uint32_t thief = 0; thief < shown; thief++) {
        table_u64(table, thief);
        for (uint32_t victim = 0; victim < shown; victim++)
            table_u64(table, grid[thief][victim]);
        table_end_row(table);
    }
    text_table_end(&text);
    return 0;
}
