/* The sections for a trace with steps, collectives and GPUs. */
#include "views/report/sections.h"

#include "analysis/efficiency/skew.h"
#include "views/gpu/views.h"
#include "views/report/html.h"
#include "views/steps/views.h"
#include "views/table/html.h"

enum {
    MOST_DEVICES = 16,
    MOST_COLLECTIVES = 8
};

void report_steps(const struct step_costs *steps, struct buf *out)
{
    buf_text(out, "<section id=\"steps\" class=\"picture\">\n");
    steps_svg(steps, out);
    html_section_end(out);
}

void report_gpus(const struct gpu_usage *usage, struct buf *out)
{
    static const struct html_column columns[] = {
        {{"Rank", COLUMN_U64}, HTML_NUMBER},
        {{"GPU", COLUMN_U64}, HTML_NUMBER},
        {{"Span", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Idle", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Compute", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Communication", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Memory", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Overlap", COLUMN_REAL}, HTML_NUMBER, {UNIT_SHARE}}};
    html_section(out, "gpus", "GPUs",
                 "Overlap is the share of communication that compute covers. All GPUs are in "
                 "gpu/time.tsv.");
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < MIN(usage->devices.count, MOST_DEVICES); i++)
        gpu_time_row(&usage->devices.items[i], table);
    html_table_end(&html);
    html_section_end(out);
}

int report_collectives(const struct causes *causes, struct buf *out, struct error *err)
{
    static const struct html_column columns[] = {
        {{"Collective"}, HTML_NAME},
        {{"Ranks"}, HTML_NAME},
        {{"At", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Last rank", COLUMN_U64}, HTML_NUMBER},
        {{"Late by", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Transfer", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}}};
    struct collective_row rows[MOST_COLLECTIVES];
    size_t count;
    if (collectives_most_skewed(causes, rows, COUNT_OF(rows), &count, err) < 0)
        return error_code(err);
    html_section(out, "collectives", "Collectives",
                 "Those whose last rank came latest. All are in efficiency/collectives.tsv.");
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (const struct collective_row *row = rows; row < rows + count; row++) {
        table_str(table, strtab_get(&causes->trace->names, row->name));
        ranges_format(causes_members(causes, row->group), table_draft(table));
        table_add_draft(table);
        table_real(table, (double)row->start / 1e9);
        table_u64(table, causes->trace->workers[row->last_worker].id.rank);
        table_real(table, (double)(row->last_arrival - row->start) / 1e9);
        table_real(table, (double)(row->end - row->last_arrival) / 1e9);
        table_end_row(table);
    }
    html_table_end(&html);
    html_section_end(out);
    return 0;
}
