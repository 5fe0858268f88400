/* The call tree as text: tree.txt for people, and stacks.folded for flame graph tools. */
#include "analysis/outline.h"
#include "base/escape.h"
#include "views/amount.h"
#include "views/profile_views.h"

#include <math.h>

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

/* A semicolon would start another frame. */
static void add_frame(struct buf *stack, struct str name)
{
    for (const char *semicolon; (semicolon = str_find(name, ";"));) {
        const size_t size = (size_t)(semicolon - name.data);
        escape_plain(stack, (struct str){name.data, size});
        buf_text(stack, "\\x3b");
        name = str_from(name, size + 1);
    }
    escape_plain(stack, name);
}

/* Readers of folded stacks know no exponents. */
static void add_decimal(struct buf *out, double value)
{
    const double size = fabs(value);
    if (size >= 1e-4 && size < 1e15) {
        buf_double(out, value);
    } else if (size < 1) {
        buf_printf(out, "%.*f", 14 - (int)floor(log10(size)), value);
        while (!out->failed && out->data[out->size - 1] == '0')
            out->size--;
    } else {
        buf_printf(out, "%.0f", value);
    }
}

int metric_folded_stacks(const struct profile *profile, const struct metric *metric,
                         struct buf *out, struct error *err)
{
    struct outline outline;
    int result = outline_build(&outline, profile, metric, err);
    if (result < 0)
        return result;
    struct buf stack = {0};
    size_t ends[DEEPEST_NODE + 2] = {0}; /* of the stack above each depth */
    for (size_t i = 0; i < outline.count && !stack.failed; i++) {
        const struct outline_row *row = &outline.rows[i];
        stack.size = ends[row->depth];
        if (row->depth)
            buf_char(&stack, ';');
        add_frame(&stack, profile_function(profile, row->function)->name);
        ends[row->depth + 1] = stack.size;
        if (row->exclusive == 0)
            continue;
        buf_str_add(out, buf_str(&stack));
        buf_char(out, ' ');
        add_decimal(out, row->exclusive);
        buf_char(out, '\n');
    }
    result = buf_check(&stack, err);
    buf_release(&stack);
    outline_release(&outline);
    return result;
}
