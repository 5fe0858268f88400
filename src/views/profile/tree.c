/* tree.txt: the call tree for people. */
#include "analysis/profile/outline.h"
#include "base/escape.h"
#include "views/output/amount.h"
#include "views/profile/views.h"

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
    buf_printf(out, "\n%7s %10s %10s %9s  %s\n", "share", "inclusive", "exclusive",
               profile->counts_calls ? "calls" : "", "function");
    for (size_t i = 0; i < outline.count; i++) {
        const struct outline_row *row = &outline.rows[i];
        buf_printf(out, "%6.1f%% %10s %10s %9s  %*s",
                   outline.total > 0 ? 100 * row->inclusive / outline.total : 0,
                   amount_of(metric, row->inclusive).text, amount_of(metric, row->exclusive).text,
                   profile->counts_calls ? amount_of_count(row->calls).text : "",
                   (int)row->depth * 2, "");
        escape_plain(out, profile_function(profile, row->function)->name);
        buf_char(out, '\n');
    }
    outline_release(&outline);
    return 0;
}
