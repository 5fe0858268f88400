/* merged/superpmi/TAG/ */
#include "layout/entry.h"

#include "layout/render.h"
#include "views/superpmi/views.h"

static int render_summary(const struct place *place, struct buf *out, struct error *err)
{
    const struct spmi_analysis *analysis = spmi_analysis_get(&place->scope, err);
    if (!analysis)
        return error_code(err);
    spmi_summary(analysis, out);
    memo_put(analysis);
    return 0;
}

static int show_sums(const struct place *place, enum spmi_role role, struct buf *out,
                     struct error *err)
{
    const struct spmi_output *output = spmi_output_get(&place->scope, err);
    if (!output)
        return error_code(err);
    buf_str_add(out, buf_str(&output->sums[role]));
    memo_put(output);
    return 0;
}

static int render_context(const struct place *place, struct buf *out, struct error *err)
{
    const struct spmi_analysis *analysis = spmi_analysis_get(&place->scope, err);
    if (!analysis)
        return error_code(err);
    const int result = spmi_context_summary(&place->scope, analysis, out, err);
    memo_put(analysis);
    return result;
}

RENDER(render_base_metrics, show_sums, SPMI_BASE_METRICS)
RENDER(render_diff_metrics, show_sums, SPMI_DIFF_METRICS)

OPEN(open_fail_list, spmi_list_open, SPMI_MCL_FAIL)
OPEN(open_diff_list, spmi_list_open, SPMI_MCL_DIFF)
OPEN(open_errors_list, spmi_list_open, SPMI_MCL_ERRORS)
OPEN(open_misses_list, spmi_list_open, SPMI_MCL_MISSES)
OPEN(open_asserts_list, spmi_list_open, SPMI_MCL_ASSERTS)
OPEN(open_suspects_list, spmi_list_open, SPMI_MCL_SUSPECTS)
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
    {"asserts.tsv", "each distinct assert, with its smallest method", .table = spmi_asserts_table},
    {"assert-methods.tsv", "every assert message, in the same groups",
     .long_table = spmi_assert_methods_table},
    {"misses.tsv", "the misses by map", .table = spmi_misses_table},
    {"asmdiffs.tsv", "code size and PerfScore totals of the two JITs",
     .table = spmi_asm_diffs_table},
    {"regressions.tsv", "methods that grew, the most first", .long_table = spmi_regressions_table},
    {"improvements.tsv", "methods that shrank, the most first",
     .long_table = spmi_improvements_table},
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

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct spmi_analysis *analysis = spmi_analysis_get(scope, err);
    if (!analysis)
        return error_code(err);
    problems_join(out, &analysis->problems);
    memo_put(analysis);
    return problems_check(out, err);
}

const struct layout superpmi_layout = {
    .entries = entries, .workers = spmi_workers_table, .problems = list_problems};
