#include "views/superpmi/views.h"

#include "analysis/superpmi/verdict.h"

#include <math.h>

const char *const spmi_group_names[SPMI_GROUPS] = {"Overall", "MinOpts", "FullOpts"};

static void context_cell(struct table *out, uint32_t context)
{
    table_u64_if(out, context != SPMI_NO_CONTEXT, context);
}

static bool is_readable(const struct input *input)
{
    return input && !input->error;
}

int spmi_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const char *const counters[] = {"Loaded",   "Jitted",  "FailedCompile",
                                           "Excluded", "Missing", "Diffs"};
    static const struct column columns[] = {{"state"},
                                            {"loaded", COLUMN_U64},
                                            {"jitted", COLUMN_U64},
                                            {"failed", COLUMN_U64},
                                            {"excluded", COLUMN_U64},
                                            {"missing", COLUMN_U64},
                                            {"diffs", COLUMN_U64},
                                            {"assert_lines", COLUMN_U64},
                                            {"asm_diff_lines", COLUMN_U64},
                                            {"missing_lines", COLUMN_U64},
                                            {"error_lines", COLUMN_U64},
                                            {"last_context", COLUMN_U64},
                                            {"first_suspect", COLUMN_U64},
                                            {"suspects", COLUMN_U64},
                                            {0}};
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    table_worker_columns(out, columns);
    const struct spmi_output *output = analysis->output;
    for (size_t i = 0; i < output->worker_list.count; i++) {
        const struct spmi_worker *worker = &output->worker_list.items[i];
        const struct spmi_worker_status *status = &analysis->statuses[i];
        const uint64_t *lines = output->facts[i].lines;
        table_worker(out, (struct worker){worker->number, NO_THREAD}, spmi_worker_path(worker));
        table_text(out, spmi_state_name(status->state));
        for (size_t c = 0; c < COUNT_OF(counters); c++) {
            const uint64_t value = spmi_counts_get(&output->facts[i].counts, counters[c]);
            table_u64_if(out, value <= INT64_MAX, value);
        }
        const bool has_stdout = is_readable(worker->files[SPMI_STDOUT]);
        const bool has_stderr = is_readable(worker->files[SPMI_STDERR]);
        table_u64_if(out, has_stdout, lines[SPMI_ASSERT]);
        table_u64_if(out, has_stdout, lines[SPMI_ASM_DIFF]);
        table_u64_if(out, has_stdout, lines[SPMI_MISSING]);
        table_u64_if(out, has_stderr, spmi_error_lines(lines));
        context_cell(out, status->last_context);
        table_u64_if(out, status->suspect_count, status->first_suspect);
        table_u64_if(out, status->state == SPMI_CRASHED, status->suspect_count);
        table_end_row(out);
    }
    return 0;
}

static const struct column occurrence_columns[] = {{"file"},
                                                   {"line", COLUMN_U64},
                                                   {"expression"},
                                                   {"il_size", COLUMN_U64},
                                                   {"context", COLUMN_U64},
                                                   {"basis"},
                                                   {"worker", COLUMN_U64},
                                                   {"phase"},
                                                   {"method"},
                                                   {0}};

static void occurrence_cells(const struct spmi_occurrence *occurrence, struct table *out)
{
    const struct spmi_assert *parsed = &occurrence->parsed;
    table_str(out, parsed->file);
    table_u64(out, parsed->line);
    table_str(out, parsed->expression);
    if (parsed->il_size == SPMI_UNKNOWN)
        table_unknown(out);
    else
        table_u64(out, parsed->il_size);
    context_cell(out, parsed->context);
    table_text(out, spmi_basis(parsed->context, occurrence->inferred));
    table_u64(out, occurrence->worker);
    table_str(out, parsed->phase);
    table_str(out, parsed->method);
    table_end_row(out);
}

int spmi_asserts_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"methods", COLUMN_U64}, {"count", COLUMN_U64}, {0}};
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    table_columns(out, columns);
    table_columns(out, occurrence_columns);
    for (size_t i = 0; i < analysis->asserts.causes.count; i++) {
        const struct spmi_cause *cause = &analysis->asserts.causes.items[i];
        table_u64(out, cause->methods);
        table_u64(out, cause->count);
        occurrence_cells(cause->occurrences, out);
    }
    return 0;
}

int spmi_assert_methods_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    table_columns(out, occurrence_columns);
    for (uint64_t i; table_next_part(out, analysis->asserts.occurrences.count, &i);)
        occurrence_cells(spmi_occurrence_at(&analysis->asserts, i), out);
    return 0;
}

int spmi_misses_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"methods", COLUMN_U64}, {"count", COLUMN_U64}, {"map"}, {"context", COLUMN_U64}, {0}};
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    table_columns(out, columns);
    for (size_t i = 0; i < analysis->misses.maps.count; i++) {
        const struct spmi_map *map = &analysis->misses.maps.items[i];
        table_u64(out, map->methods);
        table_u64(out, map->count);
        table_str(out, map->name);
        context_cell(out, map->contexts.count ? map->contexts.items[0] : SPMI_NO_CONTEXT);
        table_end_row(out);
    }
    return 0;
}

static void totals_row(const struct spmi_compiles *compiles, enum spmi_group group,
                       struct table *out)
{
    const struct spmi_totals *totals = &compiles->totals[group];
    const bool results = compiles->has_results, bytes = compiles->has_bytes;
    const bool scores = compiles->has_scores;
    table_text(out, spmi_group_names[group]);
    table_i64_if(out, results, totals->rows);
    table_i64_if(out, results, totals->misses[0]);
    table_i64_if(out, results, totals->misses[1]);
    table_i64_if(out, results, totals->errors[0]);
    table_i64_if(out, results, totals->errors[1]);
    table_i64(out, totals->compared);
    table_i64_if(out, bytes, totals->bytes[0]);
    table_i64_if(out, bytes, totals->bytes[1]);
    table_i64(out, totals->differing);
    table_i64_if(out, bytes, totals->smaller);
    table_i64_if(out, bytes, totals->larger);
    table_i64_if(out, bytes, spmi_same_size(totals));
    table_i64_if(out, bytes, totals->bytes_saved);
    table_i64_if(out, bytes, totals->bytes_added);
    table_real(out, spmi_growth(totals->bytes));
    table_i64_if(out, compiles->has_instructions, totals->instructions[0]);
    table_i64_if(out, compiles->has_instructions, totals->instructions[1]);
    table_real(out, scores ? totals->score[0] : NAN);
    table_real(out, scores ? totals->score[1] : NAN);
    table_i64_if(out, scores, totals->score_better);
    table_i64_if(out, scores, totals->score_worse);
    table_real(out, spmi_score_change(compiles, group));
    table_end_row(out);
}

int spmi_asm_diffs_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"group"},
                                            {"contexts", COLUMN_I64},
                                            {"base_miss", COLUMN_I64},
                                            {"diff_miss", COLUMN_I64},
                                            {"base_error", COLUMN_I64},
                                            {"diff_error", COLUMN_I64},
                                            {"diffed", COLUMN_I64},
                                            {"base_bytes", COLUMN_I64},
                                            {"diff_bytes", COLUMN_I64},
                                            {"with_diffs", COLUMN_I64},
                                            {"improved", COLUMN_I64},
                                            {"regressed", COLUMN_I64},
                                            {"same_size", COLUMN_I64},
                                            {"bytes_saved", COLUMN_I64},
                                            {"bytes_added", COLUMN_I64},
                                            {"bytes_percent", COLUMN_REAL},
                                            {"base_instructions", COLUMN_I64},
                                            {"diff_instructions", COLUMN_I64},
                                            {"base_score", COLUMN_REAL},
                                            {"diff_score", COLUMN_REAL},
                                            {"score_improved", COLUMN_I64},
                                            {"score_regressed", COLUMN_I64},
                                            {"score_percent", COLUMN_REAL},
                                            {0}};
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    table_columns(out, columns);
    const struct spmi_compiles *compiles = &analysis->compiles;
    for (enum spmi_group group = SPMI_OVERALL; group < SPMI_GROUPS && compiles->two_jits; group++)
        if (group == SPMI_OVERALL || compiles->has_groups)
            totals_row(compiles, group, out);
    return 0;
}

static void change_rows(const struct spmi_changes *changes, struct table *out)
{
    static const struct column columns[] = {{"context", COLUMN_U64},
                                            {"base_bytes", COLUMN_I64},
                                            {"diff_bytes", COLUMN_I64},
                                            {"change", COLUMN_I64},
                                            {"percent", COLUMN_REAL},
                                            {"method"},
                                            {0}};
    table_columns(out, columns);
    for (uint64_t i; table_next_part(out, changes->count, &i);) {
        const struct spmi_change *change = &changes->items[i];
        table_u64(out, change->context);
        table_i64(out, change->bytes[0]);
        table_i64(out, change->bytes[1]);
        table_i64(out, change->bytes[1] - change->bytes[0]);
        table_real(out, spmi_growth(change->bytes));
        table_str(out, change->method);
        table_end_row(out);
    }
}

int spmi_regressions_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    change_rows(&analysis->compiles.regressions, out);
    return 0;
}

int spmi_improvements_table(const struct scope *scope, struct table *out, struct error *err)
{
    const struct spmi_analysis *analysis = table_keep(out, spmi_analysis_get(scope, err));
    if (!analysis)
        return error_code(err);
    change_rows(&analysis->compiles.improvements, out);
    return 0;
}
