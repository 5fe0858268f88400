#include "views/superpmi/views.h"

#include "analysis/superpmi/verdict.h"
#include "base/escape.h"
#include "views/check/problems.h"
#include "views/text/human.h"

#include <inttypes.h>
#include <math.h>

enum {
    SHOWN = 10,
    SHOWN_SUSPECTS = 3,
    SHOWN_NAME_BYTES = 160
};

static void add_name(struct str name, struct buf *out)
{
    size_t size = MIN(name.size, SHOWN_NAME_BYTES);
    while (size && size < name.size && (name.data[size] & 0xc0) == 0x80)
        size--;
    escape_plain(out, (struct str){name.data, size});
    buf_text(out, size < name.size ? "..." : "");
}

static void add_rest(size_t count, const char *file, struct buf *out)
{
    if (count > SHOWN)
        buf_printf(out, "  ... and %zu more in %s\n", count - SHOWN, file);
}

static void add_first_line(const struct spmi_analysis *analysis, struct buf *out)
{
    if (analysis->counts.count)
        spmi_counts_format(&analysis->counts, out);
    else if (analysis->states[SPMI_MISUSED])
        buf_text(out, "No totals: the run was a usage error.");
    else
        buf_text(out, "No totals: no worker printed a summary line, and no details have results.");
    buf_text(out, "\n\n");
}

static const char *verdict_of(const struct spmi_analysis *analysis, enum spmi_exit code)
{
    switch (code) {
    case SPMI_EXIT_FATAL:
        return analysis->states[SPMI_MISUSED]
                   ? "usage error. SuperPMI printed its help text; stderr.log may say why"
                   : "a worker crashed, or is still running";
    case SPMI_EXIT_ERRORS:
        return "compile errors";
    case SPMI_EXIT_DIFFS:
        return "diffs, and no compile errors";
    case SPMI_EXIT_MISSES:
        return "misses, and no compile errors or diffs";
    case SPMI_EXIT_CLEAN:
        return "clean";
    default:
        return "unknown. The files do not tell how the run ended";
    }
}

static void add_verdict(const struct spmi_analysis *analysis, struct buf *out)
{
    const enum spmi_exit code = spmi_exit_code(analysis);
    const size_t *states = analysis->states, present = analysis->output->worker_list.count;
    const bool unsure = !spmi_all_known(analysis);
    buf_printf(out, "Verdict: %s.\n", verdict_of(analysis, code));
    if (code == SPMI_EXIT_UNKNOWN)
        buf_text(out, "Exit code: unknown\n");
    else
        buf_printf(out, "Exit code: %d%s\n", code,
                   unsure && code != SPMI_EXIT_FATAL ? ", as far as the files tell" : "");

    buf_printf(out, "Workers: %u", analysis->stride);
    const char *separator = " (";
    for (enum spmi_state state = SPMI_FINISHED; state < SPMI_STATES; state++) {
        if (states[state]) {
            buf_printf(out, "%s%zu %s", separator, states[state], spmi_state_name(state));
            separator = ", ";
        }
    }
    if (present < analysis->stride)
        buf_printf(out, ", %zu without files", analysis->stride - present);
    buf_text(out, ")\n");
}

static void add_provenance(const struct spmi_analysis *analysis, struct buf *out)
{
    if (!analysis->counts.count)
        return;
    const size_t summaries = analysis->summaries, *states = analysis->states;
    if (summaries == 0) {
        buf_text(out, "No worker printed a summary line, so the totals are derived from the "
                      "details.\n");
        if (spmi_counts_get(&analysis->counts, "Loaded") == SPMI_UNKNOWN)
            buf_text(out, "A ? stands for what the details do not tell.\n");
        if (spmi_details_are_partial(analysis))
            buf_text(out, "The totals are PARTIAL: some details are missing.\n");
    } else if (summaries < analysis->stride) {
        buf_printf(out, "The totals are PARTIAL: they cover only %zu of %u workers.\n", summaries,
                   analysis->stride);
    }
    if (states[SPMI_STOPPED])
        buf_printf(out, "The totals are PARTIAL: -failureLimit stopped %zu worker%s early.\n",
                   states[SPMI_STOPPED], plural(states[SPMI_STOPPED]));
}

static void add_crash(const struct spmi_analysis *analysis, size_t index, struct buf *out)
{
    const struct spmi_worker_status *status = &analysis->statuses[index];
    buf_printf(out, "  worker %u ", analysis->output->worker_list.items[index].number);
    if (status->last_context == SPMI_NO_CONTEXT)
        buf_text(out, "mentioned no context");
    else
        buf_printf(out, "last mentioned context %u", status->last_context);
    buf_text(out, status->suspect_count ? "; to blame may be" : "; its stride has no later one");
    for (uint32_t n = 0; n < MIN(status->suspect_count, SHOWN_SUSPECTS); n++)
        buf_printf(out, "%s %u", n ? "," : "", status->first_suspect + n * analysis->stride);
    if (status->suspect_count > SHOWN_SUSPECTS)
        buf_printf(out, ", ... up to %u",
                   status->first_suspect + (status->suspect_count - 1) * analysis->stride);
    buf_char(out, '\n');
}

static void add_crashes(const struct spmi_analysis *analysis, struct buf *out)
{
    if (!analysis->states[SPMI_CRASHED])
        return;
    buf_text(out, "\nCrashed workers (the culprit is not always the next context):\n");
    for (size_t i = 0, shown = 0; i < analysis->output->worker_list.count && shown < SHOWN; i++) {
        if (analysis->statuses[i].state == SPMI_CRASHED) {
            add_crash(analysis, i, out);
            shown++;
        }
    }
    add_rest(analysis->states[SPMI_CRASHED], "workers.tsv", out);
}

static void add_lists(const struct spmi_analysis *analysis, struct buf *out)
{
    static const enum spmi_mcl lists[] = {SPMI_MCL_ERRORS, SPMI_MCL_ASSERTS, SPMI_MCL_MISSES,
                                          SPMI_MCL_DIFF, SPMI_MCL_SUSPECTS};
    const char *heading = "\nLists to replay with superpmi -c:\n";
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct spmi_sorted *contexts = spmi_mcl_contexts(analysis, lists[i]);
        if (contexts->count == 0)
            continue;
        buf_printf(out, "%s  %-13s %zu context%s", heading, spmi_mcl_name(lists[i]),
                   contexts->count, plural(contexts->count));
        if (contexts->irregular)
            buf_text(out, "; it has repeats or a 0, which -c refuses");
        if (spmi_sorted_offset(contexts, contexts->count) > SPMI_LONGEST_LIST)
            buf_text(out, "; longer than -c reads, so split it");
        buf_char(out, '\n');
        heading = "";
    }
}

static void add_asserts(const struct spmi_asserts *asserts, struct buf *out)
{
    buf_text(out, asserts->causes.count ? "\nAsserts:\n" : "");
    for (size_t i = 0; i < MIN(asserts->causes.count, SHOWN); i++) {
        const struct spmi_cause *cause = &asserts->causes.items[i];
        const struct spmi_assert *parsed = &cause->occurrences->parsed;
        buf_text(out, "  ");
        add_name(parsed->expression, out);
        buf_text(out, " (");
        escape_plain(out, parsed->file);
        buf_printf(out, ":%" PRIu64 ")\n    in %zu method%s", parsed->line, cause->methods,
                   plural(cause->methods));
        if (parsed->il_size != SPMI_UNKNOWN)
            buf_printf(out, "; the smallest has IL size %" PRIu64, parsed->il_size);
        if (parsed->context != SPMI_NO_CONTEXT)
            buf_printf(out, ": -c %u%s", parsed->context,
                       cause->occurrences->inferred ? " (inferred)" : "");
        buf_text(out, parsed->method.size ? "\n    " : "");
        add_name(parsed->method, out);
        buf_char(out, '\n');
    }
    add_rest(asserts->causes.count, "asserts.tsv", out);
}

static void add_misses(const struct spmi_misses *misses, struct buf *out)
{
    buf_text(out, misses->maps.count ? "\nMisses by map:\n" : "");
    for (size_t i = 0; i < MIN(misses->maps.count, SHOWN); i++) {
        const struct spmi_map *map = &misses->maps.items[i];
        buf_printf(out, "  %7zu  ", map->methods);
        add_name(map->name.size ? map->name : STR("(no map is named)"), out);
        buf_char(out, '\n');
    }
    add_rest(misses->maps.count, "misses.tsv", out);
}

static void add_percent(const char *before, double percent, const char *after, struct buf *out)
{
    if (!isnan(percent))
        buf_printf(out, "%s%+.2f%%%s", before, percent, after);
}

static void add_sizes(const struct spmi_compiles *compiles, struct buf *out)
{
    if (!compiles->has_bytes)
        return;
    buf_text(out, "\nCode size, where both JITs succeeded:\n");
    for (enum spmi_group group = 0; group < (compiles->has_groups ? SPMI_GROUPS : 1); group++) {
        const struct spmi_totals *totals = &compiles->totals[group];
        buf_printf(out, "  %-9s %" PRId64 " -> %" PRId64 " bytes", spmi_group_names[group],
                   totals->bytes[0], totals->bytes[1]);
        add_percent(" (", spmi_growth(totals->bytes), ")", out);
        buf_printf(out, "; %" PRId64 " smaller, %" PRId64 " larger, %" PRId64 " same size",
                   totals->smaller, totals->larger, spmi_same_size(totals));
        add_percent("; PerfScore ", spmi_score_change(compiles, group), "", out);
        buf_char(out, '\n');
    }
}

static void add_changes(const struct spmi_changes *changes, const char *heading, const char *file,
                        struct buf *out)
{
    buf_text(out, changes->count ? heading : "");
    for (size_t i = 0; i < MIN(changes->count, SHOWN); i++) {
        const struct spmi_change *change = &changes->items[i];
        buf_printf(out, "  %+7" PRId64 " bytes", change->bytes[1] - change->bytes[0]);
        add_percent(" (", spmi_growth(change->bytes), ")", out);
        buf_printf(out, "  context %u%s", change->context, change->method.size ? "  " : "");
        add_name(change->method, out);
        buf_char(out, '\n');
    }
    add_rest(changes->count, file, out);
}

void spmi_summary(const struct spmi_analysis *analysis, struct buf *out)
{
    const struct spmi_compiles *compiles = &analysis->compiles;
    add_first_line(analysis, out);
    problems_banner(&analysis->problems, out);
    add_verdict(analysis, out);
    add_provenance(analysis, out);
    add_crashes(analysis, out);
    add_lists(analysis, out);
    add_asserts(&analysis->asserts, out);
    add_misses(&analysis->misses, out);
    add_sizes(compiles, out);
    add_changes(&compiles->regressions, "\nLargest regressions:\n", "regressions.tsv", out);
    add_changes(&compiles->improvements, "\nLargest improvements:\n", "improvements.tsv", out);
}
