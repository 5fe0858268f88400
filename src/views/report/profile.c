#include "views/report/sections.h"

#include "views/report/html.h"
#include "views/svg/svg.h"
#include "views/table/html.h"
#include "views/text/human.h"

void report_profile_verdict(const struct metric *metric, const struct hotspots *hotspots,
                            struct buf *out)
{
    if (hotspots->top_count == 0) {
        buf_text(out, "No function has any cost here.");
        return;
    }
    buf_text(out, "The largest function is <b>");
    svg_escape(out, function_label(hotspots->top[0].function));
    buf_printf(out, "</b>, with %s of ", human_percent(hotspots->top[0].share).text);
    svg_escape(out, metric->name);
    buf_char(out, '.');
    const struct straggler *straggler = &hotspots->straggler;
    if (straggler->notable)
        buf_printf(out, " %s %s has the most outside MPI and waiting: %s, against a mean of %s.",
                   hotspots->by_rank ? "Rank" : "Thread",
                   hotspots_peer_name(hotspots, straggler->worker).text,
                   human_amount(metric, straggler->work).text,
                   human_amount(metric, straggler->mean_work).text);
}

void report_top_functions(const struct profile *profile, const struct metric *metric,
                          const struct hotspots *hotspots, struct buf *out)
{
    const struct html_column columns[] = {
        {{"Function"}, HTML_NAME},
        {{"Calls", COLUMN_REAL}, HTML_NUMBER},
        {{"Inclusive", COLUMN_REAL}, HTML_NUMBER, metric_unit(metric)},
        {{"Exclusive", COLUMN_REAL}, HTML_NUMBER, metric_unit(metric)},
        {{"Share", COLUMN_REAL}, HTML_BAR}};
    struct buf about = {0};
    buf_text(&about, "By exclusive ");
    svg_escape(&about, metric->name);
    buf_text(&about, ", summed over workers");
    if (hotspots->idle_workers)
        buf_printf(&about, ", without %zu idle thread%s of %sa profiler", hotspots->idle_workers,
                   plural(hotspots->idle_workers), profile->of_framework ? "" : "MPI or ");
    buf_printf(&about, ". %s and waiting are blue.", profile->of_framework ? "Collectives" : "MPI");
    html_section(out, "functions", "Top functions", buf_cstr(&about));
    out->failed |= about.failed;
    buf_release(&about);

    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < hotspots->top_count; i++) {
        const struct hotspot *spot = &hotspots->top[i];
        table_str(table, function_label(spot->function));
        table_real(table, spot->calls);
        table_real(table, spot->inclusive);
        table_real(table, spot->exclusive);
        html.next.style = call_waits(spot->function->call) ? "mpi" : "work";
        table_real(table, spot->share);
        table_end_row(table);
    }
    html_table_end(&html);
    html_section_end(out);
}

void report_uneven_functions(const struct metric *metric, const struct hotspots *hotspots,
                             struct buf *out)
{
    const struct html_column columns[] = {
        {{"Function"}, HTML_NAME},
        {{"Mean", COLUMN_REAL}, HTML_NUMBER, metric_unit(metric)},
        {{"Most", COLUMN_REAL}, HTML_NUMBER, metric_unit(metric)},
        {{hotspots->by_rank ? "On rank" : "On thread"}, HTML_NUMBER}};
    if (hotspots->uneven_count == 0)
        return;
    html_section(out, "uneven", "Most uneven",
                 "By how far the largest exclusive amount is above the mean.");
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < hotspots->uneven_count; i++) {
        const struct hotspot *spot = &hotspots->uneven[i];
        table_str(table, function_label(spot->function));
        table_real(table, spot->mean);
        table_real(table, spot->peak);
        table_text(table, hotspots_peer_name(hotspots, spot->peak_worker).text);
        table_end_row(table);
    }
    html_table_end(&html);
    html_section_end(out);
}
