/* summary.tsv, summary.txt and by-step.tsv */
#include "views/series/views.h"

#include "analysis/series/evidence.h"
#include "analysis/series/steps.h"
#include "analysis/series/summary.h"
#include "base/escape.h"
#include "views/check/problems.h"
#include "views/table/text.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 24
};

int series_summary_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"column"},
                                            {"count", COLUMN_U64},
                                            {"mean", COLUMN_REAL},
                                            {"min", COLUMN_REAL},
                                            {"max", COLUMN_REAL},
                                            {"min_rank", COLUMN_U64},
                                            {"max_rank", COLUMN_U64},
                                            {"not_finite", COLUMN_U64},
                                            {0}};
    const struct series_summary *summary = table_keep(out, series_summary_get(scope, err));
    if (!summary)
        return error_code(err);
    table_columns(out, columns);
    for (uint32_t i = 0; i < summary->series->columns.count; i++) {
        const struct spread *spread = &summary->columns[i].spread;
        if (!summary->series->columns.items[i].has_numbers)
            continue;
        table_str(out, strtab_get(&summary->series->names, i));
        table_u64(out, spread->count);
        table_real(out, spread_mean(spread));
        table_real(out, spread->count ? spread->min : NAN);
        table_real(out, spread->count ? spread->max : NAN);
        table_u64_if(out, spread->count, spread->min_rank);
        table_u64_if(out, spread->count, spread->max_rank);
        table_u64(out, summary->columns[i].not_finite);
        table_end_row(out);
    }
    return 0;
}

static void write_step(void *table, const struct step_record *record)
{
    struct table *out = table;
    const struct series_steps *steps = out->model;
    table_i64(out, record->step);
    table_str(out, strtab_get(&steps->series->names, record->column));
    table_u64(out, record->ranks);
    table_real(out, record->mean);
    table_real(out, record->min);
    table_real(out, record->max);
    table_u64_if(out, record->ranks, record->max_rank);
    table_end_row(out);
}

int series_steps_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"step", COLUMN_I64}, {"column"},           {"ranks", COLUMN_U64},    {"mean", COLUMN_REAL},
        {"min", COLUMN_REAL}, {"max", COLUMN_REAL}, {"max_rank", COLUMN_U64}, {0}};
    const struct series_steps *steps = table_keep(out, series_steps_get(scope, err));
    if (!steps)
        return error_code(err);
    table_columns(out, columns);
    for (uint64_t part; table_next_part(out, series_steps_parts(steps), &part);)
        if (series_steps_read(scope->env, steps, part, write_step, out, err) < 0)
            return error_code(err);
    return 0;
}

static void write_findings(const struct evidence *evidence, struct buf *out)
{
    for (size_t i = 0; i < evidence->findings.count; i++) {
        escape_plain(out, str_of(evidence->findings.items[i].text));
        buf_char(out, '\n');
    }
}

static void write_ranks_apart(const struct series_summary *summary, struct buf *out)
{
    for (uint32_t i = 0; i < summary->series->columns.count; i++) {
        const struct column_summary *column = &summary->columns[i];
        if (column->apart == NO_RANK_APART)
            continue;
        buf_printf(out, "Rank %u stands apart in ", column->apart);
        name_within(out, strtab_get(&summary->series->names, i), (size_t)2 * NAME_WIDTH);
        buf_printf(out, ": its mean is %.4g, and that of the others %.4g.\n", column->apart_mean,
                   column->others_mean);
    }
}

static void write_number(struct table *table, bool known, double value)
{
    table_text(table, known ? human_printf("%.5g", value).text : NULL);
}

static void write_columns(const struct series_summary *summary, struct buf *out)
{
    static const struct text_column columns[] = {{{"column"}, -NAME_WIDTH, .longest = NAME_WIDTH},
                                                 {{"count", COLUMN_U64}, 9, 1},
                                                 {{"mean"}, 11, 1},
                                                 {{"min"}, 11, 1},
                                                 {{"rank", COLUMN_U64}, 5, 1},
                                                 {{"max"}, 11, 1},
                                                 {{"rank", COLUMN_U64}, 5, 1},
                                                 {{"not finite", COLUMN_U64}, 10, 2}};
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (uint32_t i = 0; i < summary->series->columns.count; i++) {
        const struct series_column *column = &summary->series->columns.items[i];
        const struct spread *spread = &summary->columns[i].spread;
        if (!column->has_numbers || (column->role == ROLE_CLOCK && summary->series->since_1970))
            continue;
        table_str(table, strtab_get(&summary->series->names, i));
        table_u64(table, spread->count);
        write_number(table, spread->count, spread_mean(spread));
        write_number(table, spread->count, spread->min);
        table_u64_if(table, spread->count, spread->min_rank);
        write_number(table, spread->count, spread->max);
        table_u64_if(table, spread->count, spread->max_rank);
        table_u64(table, summary->columns[i].not_finite);
        table_end_row(table);
    }
    text_table_end(&text);
}

int series_summary_text(const struct scope *scope, struct buf *out, struct error *err)
{
    const struct series_summary *summary = series_summary_get(scope, err);
    if (!summary)
        return error_code(err);
    struct evidence evidence;
    evidence_init(&evidence);
    int result = series_evidence(scope, &evidence, err);
    if (result == 0)
        result = evidence_check(&evidence, err);
    if (result == 0) {
        const uint64_t ranks = ranges_size(&summary->ranks);
        problems_banner(&summary->series->problems, out);
        buf_printf(out, "%" PRIu64 " row%s of %" PRIu64 " rank%s", summary->rows,
                   plural(summary->rows), ranks, plural(ranks));
        if (summary->series->since_1970)
            buf_printf(out, ", written over %s",
                       human_seconds(summary->series->end - summary->series->start).text);
        buf_text(out, ".\n");
        write_findings(&evidence, out);
        write_ranks_apart(summary, out);
        buf_char(out, '\n');
        write_columns(summary, out);
    }
    evidence_release(&evidence);
    memo_put(summary);
    return result;
}
