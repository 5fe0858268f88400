/* tree.txt: the call tree for people. */
#include "analysis/profile/outline.h"
#include "views/check/problems.h"
#include "views/profile/views.h"
#include "views/table/text.h"

#include <math.h>

static void write_rows(const struct profile *profile, const struct metric *metric,
                       const struct outline *outline, struct buf *out)
{
    const struct text_column columns[] = {
        {{"share"}, 7},
        {{"inclusive", COLUMN_REAL}, 10, 1, metric_unit(metric)},
        {{"exclusive", COLUMN_REAL}, 10, 1, metric_unit(metric)},
        {{profile->counts_calls ? "calls" : "", COLUMN_REAL}, 9, 1, {.aligned = true}},
        {{"function"}, 0, 2}};
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < outline->count; i++) {
        const struct outline_row *row = &outline->rows[i];
        const double percent = outline->total > 0 ? 100 * row->inclusive / outline->total : 0;
        table_text(table, human_printf("%.1f%%", percent).text);
        table_real(table, row->inclusive);
        table_real(table, row->exclusive);
        table_real(table, profile->counts_calls ? row->calls : NAN);
        buf_printf(table_draft(table), "%*s", (int)row->depth * 2, "");
        buf_str_add(table_draft(table), profile_function(profile, row->function)->name);
        table_add_draft(table);
        table_end_row(table);
    }
    text_table_end(&text);
}

int metric_tree_text(const struct profile *profile, const struct metric *metric, struct buf *out,
                     struct error *err)
{
    struct outline outline;
    const int result = outline_build(&outline, profile, metric, err);
    if (result < 0)
        return result;
    problems_banner(&profile->problems, out);
    metric_title(out, metric);
    buf_text(out, ": the call tree, summed over workers\n");
    if (outline_is_flat(&outline))
        buf_text(out, "No call paths were recorded. functions.tsv has the inclusive values.\n");
    buf_char(out, '\n');
    write_rows(profile, metric, &outline, out);
    outline_release(&outline);
    return 0;
}
