#include "views/superpmi/summary.h"

#include "analysis/superpmi/verdict.h"
#include "base/escape.h"
#include "views/check/problems.h"
#include "views/superpmi/tables.h"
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

static void add_first_line(const struct spmi_findings *findings, struct buf *out)
{
    if (findings->tally.count)
        spmi_tally_format(&findings->tally, out);
    else if (findings->states[SPMI_MISUSED])
        buf_text(out, "No totals: the run was a usage error.");
    else
        buf_text(out, "No totals: no worker printed a summary line, and no details have results.");
    buf_text(out, "\n\n");
}

static const char *verdict_of(const struct spmi_findings *findings, enum spmi_exit code)
{
    switch (code) {
    case SPMI_EXIT_FATAL:
        return findings->states[SPMI_MISUSED]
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

static void add_verdict(const struct spmi_findings *findings, struct buf *out)
{
    const enum spmi_exit code = spmi_exit_code(findings);
    const size_t *states = findings->states, present = findings->transcript->roster.count;
    const bool unsure = !spmi_all_told(findings);
    buf_printf(out, "Verdict: %s.\n", verdict_of(findings, code));
    if (code == SPMI_EXIT_UNKNOWN)
        buf_text(out, "Exit code: unknown\n");
    else
        buf_printf(out, "Exit code: %d%s\n", code,
                   unsure && code != SPMI_EXIT_FATAL ? ", as far as the files tell" : "");

    buf_printf(out, "Workers: %u", findings->stride);
    const char *separator = " (";
    for (enum spmi_state state = SPMI_FINISHED; state < SPMI_STATES; state++) {
        if (states[state]) {
            buf_printf(out, "%s%zu %s", separator, states[state], spmi_state_name(state));
            separator = ", ";
        }
    }
    if (present < findings->stride)
        buf_printf(out, ", %zu without files", findings->stride - present);
    buf_text(out, ")\n");
}

static void add_provenance(const struct spmi_findings *findings, struct buf *out)
{
    if (!findings->tally.count)
        return;
    const size_t summaries = findings->summaries, *states = findings->states;
    if (summaries == 0) {
        buf_text(out, "No worker printed a summary line, so the totals are derived from the "
                      "details.\n");
        if (spmi_tally_get(&findings->tally, "Loaded") == SPMI_UNKNOWN)
            buf_text(out, "A ? stands for what the details do not tell.\n");
        if (spmi_details_are_partial(findings))
            buf_text(out, "The totals are PARTIAL: some details are missing.\n");
    } else if (summaries < findings->stride) {
        buf_printf(out, "The totals are PARTIAL: they cover only %zu of %u workers.\n", summaries,
                   findings->stride);
    }
    if (states[SPMI_STOPPED])
        buf_printf(out, "The totals are PARTIAL: -failureLimit stopped %zu worker%s early.\n",
                   states[SPMI_STOPPED], plural(states[SPMI_STOPPED]));
}

static void add_crash(const struct spmi_findings *findings, size_t index, struct buf *out)
{
    const struct spmi_fate *fate = &findings->fates[index];
    buf_printf(out, "  worker %u ", findings->transcript->roster.items[index].number);
    if (fate->last_context == SPMI_NO_CONTEXT)
        buf_text(out, "mentioned no context");
    else
        buf_printf(out, "last mentioned context %u", fate->last_context);
    buf_text(out, fate->suspect_count ? "; to blame may be" : "; its stride has no later one");
    for (uint32_t n = 0; n < MIN(fate->suspect_count, SHOWN_SUSPECTS); n++)
        buf_printf(out, "%s %u", n ? "," : "", fate->first_suspect + n * findings->stride);
    if (fate->suspect_count > SHOWN_SUSPECTS)
        buf_printf(out, ", ... up to %u",
                   fate->first_suspect + (fate->suspect_count - 1) * findings->stride);
    buf_char(out, '\n');
}

static void add_crashes(const struct spmi_findings *findings, struct buf *out)
{
    if (!findings->states[SPMI_CRASHED])
        return;
    buf_text(out, "\nCrashed workers (the culprit is not always the next context):\n");
    for (size_t i = 0, shown = 0; i < findings->transcript->roster.count && shown < SHOWN; i++) {
        if (findings->fates[i].state == SPMI_CRASHED) {
            add_crash(findings, i, out);
            shown++;
        }
    }
    add_rest(findings->states[SPMI_CRASHED], "workers.tsv", out);
}

static void add_lists(const struct spmi_findings *findings, struct buf *out)
{
    static const enum spmi_mcl lists[] = {SPMI_MCL_ERRORS, SPMI_MCL_ASSERTS, SPMI_MCL_MISSES,
                                          SPMI_MCL_DIFF, SPMI_MCL_SUSPECTS};
    const char *heading = "\nLists to replay with superpmi -c:\n";
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct spmi_contexts *contexts = spmi_mcl_contexts(findings, lists[i]);
        if (contexts->count == 0)
            continue;
        buf_printf(out, "%s  %-13s %zu context%s", heading, spmi_mcl_name(lists[i]),
                   contexts->count, plural(contexts->count));
        if (!spmi_contexts_are_settled(contexts))
            buf_text(out, "; it has repeats or a 0, which -c refuses");
        if (spmi_contexts_size(contexts) > SPMI_LONGEST_LIST)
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
        const struct spmi_assert *said = &cause->sightings->said;
        buf_text(out, "  ");
        add_name(said->expression, out);
        buf_text(out, " (");
        escape_plain(out, said->file);
        buf_printf(out, ":%" PRIu64 ")\n    in %zu method%s; the smallest has IL size %" PRIu64,
                   said->line, cause->methods, plural(cause->methods), said->il_size);
        if (said->context != SPMI_NO_CONTEXT)
            buf_printf(out, ": -c %u%s", said->context,
                       cause->sightings->inferred ? " (inferred)" : "");
        buf_text(out, "\n    ");
        add_name(said->method, out);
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

void spmi_summary(const struct spmi_findings *findings, struct buf *out)
{
    const struct spmi_compiles *compiles = &findings->compiles;
    add_first_line(findings, out);
    problems_banner(&findings->problems, out);
    add_verdict(findings, out);
    add_provenance(findings, out);
    add_crashes(findings, out);
    add_lists(findings, out);
    add_asserts(&findings->asserts, out);
    add_misses(&findings->misses, out);
    add_sizes(compiles, out);
    add_changes(&compiles->regressions, "\nLargest regressions:\n", "regressions.tsv", out);
    add_changes(&compiles->improvements, "\nLargest improvements:\n", "improvements.tsv", out);
}
