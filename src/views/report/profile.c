#include "views/report/profile.h"

#include "views/output/amount.h"
#include "views/output/html.h"
#include "views/output/human.h"
#include "views/output/svg.h"

#include <math.h>

/* A straggler that is less far above the mean is not worth a verdict. */
#define NOTABLE_EXCESS 0.05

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
    if (straggler->named && straggler->work > straggler->mean_work * (1 + NOTABLE_EXCESS))
        buf_printf(out, " %s %s has the most outside MPI and waiting: %s, against a mean of %s.",
                   hotspots->by_rank ? "Rank" : "Thread",
                   hotspots_peer_name(hotspots, straggler->worker).text,
                   amount_of(metric, straggler->work).text,
                   amount_of(metric, straggler->mean_work).text);
}

void report_top_functions(const struct metric *metric, const struct hotspots *hotspots,
                          struct buf *out)
{
    static const char *const heads[] = {"Function",   ">Calls", ">Inclusive",
                                        ">Exclusive", "Share",  NULL};
    struct buf about = {0};
    buf_text(&about, "By exclusive ");
    svg_escape(&about, metric->name);
    buf_text(&about, ", summed over workers");
    if (hotspots->idle_workers)
        buf_printf(&about, ", without %zu idle thread%s of MPI or a profiler",
                   hotspots->idle_workers, hotspots->idle_workers == 1 ? "" : "s");
    buf_text(&about, ". MPI and waiting are blue.");
    html_section(out, "functions", "Top functions", buf_cstr(&about));
    out->failed |= about.failed;
    buf_release(&about);

    html_table(out, heads);
    for (size_t i = 0; i < hotspots->top_count; i++) {
        const struct hotspot *spot = &hotspots->top[i];
        buf_text(out, "<tr>");
        html_name(out, function_label(spot->function));
        html_number(out, isnan(spot->calls) ? "" : human_count(spot->calls).text);
        html_number(out, amount_of(metric, spot->inclusive).text);
        html_number(out, amount_of(metric, spot->exclusive).text);
        html_bar(out, spot->share, spot->function->flags & FUNCTION_WAITS ? "mpi" : "work",
                 human_percent(spot->share).text);
    }
    html_table_end(out);
    html_section_end(out);
}

void report_uneven_functions(const struct metric *metric, const struct hotspots *hotspots,
                             struct buf *out)
{
    const char *const heads[] = {"Function", ">Mean", ">Most",
                                 hotspots->by_rank ? ">On rank" : ">On thread", NULL};
    if (hotspots->uneven_count == 0)
        return;
    html_section(out, "uneven", "Most uneven",
                 "By how far the largest exclusive amount is above the mean.");
    html_table(out, heads);
    for (size_t i = 0; i < hotspots->uneven_count; i++) {
        const struct hotspot *spot = &hotspots->uneven[i];
        buf_text(out, "<tr>");
        html_name(out, function_label(spot->function));
        html_number(out, amount_of(metric, spot->mean).text);
        html_number(out, amount_of(metric, spot->peak).text);
        html_number(out, hotspots_peer_name(hotspots, spot->peak_worker).text);
    }
    html_table_end(out);
    html_section_end(out);
}
