/* merged/superpmi/TAG/ */
#include "layout/entry.h"

#include "layout/render.h"
#include "views/superpmi/lines.h"
#include "views/superpmi/list.h"
#include "views/superpmi/summary.h"
#include "views/superpmi/tables.h"

static int show(const struct place *place, spmi_view *view, struct buf *out, struct error *err)
{
    const struct spmi_findings *findings = spmi_findings_get(&place->scope, err);
    if (!findings)
        return error_code(err);
    view(findings, out);
    memo_put(findings);
    return 0;
}

static int show_sums(const struct place *place, enum spmi_role role, struct buf *out,
                     struct error *err)
{
    const struct spmi_transcript *transcript = spmi_transcript_get(&place->scope, err);
    if (!transcript)
        return error_code(err);
    buf_str_add(out, buf_str(&transcript->sums[role]));
    memo_put(transcript);
    return 0;
}

static int render_context(const struct place *place, struct buf *out, struct error *err)
{
    const struct spmi_findings *findings = spmi_findings_get(&place->scope, err);
    if (!findings)
        return error_code(err);
    const int result = spmi_context_summary(&place->scope, findings, out, err);
    memo_put(findings);
    return result;
}

RENDER(render_summary, show, spmi_summary)
RENDER(render_workers, show, spmi_workers_table)
RENDER(render_asserts, show, spmi_asserts_table)
RENDER(render_misses, show, spmi_misses_table)
RENDER(render_asm_diffs, show, spmi_asm_diffs_table)
RENDER(render_base_metrics, show_sums, SPMI_BASE_METRICS)
RENDER(render_diff_metrics, show_sums, SPMI_DIFF_METRICS)

static struct content *open_table(const struct scope *scope, spmi_table *table, struct error *err)
{
    const struct spmi_findings *findings = spmi_findings_get(scope, err);
    struct content *content = findings ? table(scope->env, findings, err) : NULL;
    memo_put(findings);
    return content;
}

OPEN(open_fail_list, spmi_list_open, SPMI_MCL_FAIL)
OPEN(open_diff_list, spmi_list_open, SPMI_MCL_DIFF)
OPEN(open_errors_list, spmi_list_open, SPMI_MCL_ERRORS)
OPEN(open_misses_list, spmi_list_open, SPMI_MCL_MISSES)
OPEN(open_asserts_list, spmi_list_open, SPMI_MCL_ASSERTS)
OPEN(open_suspects_list, spmi_list_open, SPMI_MCL_SUSPECTS)
OPEN(open_assert_methods, open_table, spmi_assert_methods_table)
OPEN(open_regressions, open_table, spmi_regressions_table)
OPEN(open_improvements, open_table, spmi_improvements_table)
OPEN(open_stdout, spmi_lines_open, SPMI_LINES_STDOUT)
OPEN(open_stderr, spmi_lines_open, SPMI_LINES_STDERR)
OPEN(open_messages, spmi_lines_open, SPMI_LINES_MESSAGES)
OPEN(open_details, spmi_lines_open, SPMI_LINES_DETAILS)
OPEN(open_sorted_details, spmi_lines_open, SPMI_LINES_SORTED_DETAILS)
OPEN(open_diffs, spmi_lines_open, SPMI_LINES_DIFFS)

static const struct entry whole_run_entries[] = {
    {"summary.txt", "the totals, the verdict, and what to look at first", .render = render_summary},
    {"fail.mcl", "the failing contexts, as SuperPMI merges them", .open = open_fail_list},
    {"diff.mcl", "the contexts whose code differs", .open = open_diff_list},
    {"errors.mcl", "for superpmi -c: compile errors, asserts too", .open = open_errors_list},
    {"misses.mcl", "for superpmi -c: misses", .open = open_misses_list},
    {"asserts.mcl", "for superpmi -c: asserts", .open = open_asserts_list},
    {"suspects.mcl", "for superpmi -c: what may have crashed a worker", .open = open_suspects_list},
    {"asserts.tsv", "each distinct assert, with its smallest method", .render = render_asserts},
    {"assert-methods.tsv", "every assert message, in the same groups", .open = open_assert_methods},
    {"misses.tsv", "the misses by map", .render = render_misses},
    {"asmdiffs.tsv", "code size and PerfScore totals of the two JITs", .render = render_asm_diffs},
    {"regressions.tsv", "methods that grew, the most first", .open = open_regressions},
    {"improvements.tsv", "methods that shrank, the most first", .open = open_improvements},
    {"details-sorted.csv", "details.csv by context", SPMI_HAS(SPMI_DETAILS),
     .open = open_sorted_details},
    {"base-metrics.csv", "the base JIT's metrics, summed", SPMI_HAS(SPMI_BASE_METRICS),
     .render = render_base_metrics},
    {"diff-metrics.csv", "the second JIT's metrics, summed", SPMI_HAS(SPMI_DIFF_METRICS),
     .render = render_diff_metrics},
    {0}};

static const struct entry entries[] = {
    {.without = SELECT_CONTEXT, .splice = whole_run_entries},
    {"summary.txt", "all that was said about this method", .with = SELECT_CONTEXT,
     .render = render_context},
    {"messages.tsv", "the messages of both logs, classified, by context", .open = open_messages},
    {"stdout.log", "each worker's stdout in turn, labelled", .open = open_stdout},
    {"stderr.log", "each worker's stderr in turn, labelled", .open = open_stderr},
    {"details.csv", "a row for each compile, worker by worker", SPMI_HAS(SPMI_DETAILS),
     .open = open_details},
    {"diffs.csv", "the rows of -diffsInfo, worker by worker", SPMI_HAS(SPMI_DIFFS_INFO),
     .open = open_diffs},
    {0}};

const struct layout superpmi_layout = {.entries = entries, .workers = render_workers};
