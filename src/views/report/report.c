#include "views/report/report.h"

#include "analysis/trace/traffic.h"
#include "views/check/problems.h"
#include "views/overview/messages.h"
#include "views/overview/timeline_svg.h"
#include "views/profile/flamegraph.h"
#include "views/report/html.h"
#include "views/report/sections.h"
#include "views/svg/svg.h"
#include "views/table/html.h"
#include "views/text/human.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_PROBLEMS = 30
};

/* What several sections need. */
struct page {
    const struct report *report;
    const struct metric *metric; /* NULL if the profile has none */
    struct hotspots hotspots;
    struct busiest_pairs pairs;
    struct buf *out;
    bool has_steps, has_collectives, has_gpus, has_messages;
};

static void describe_selection(const struct report *report, struct buf *out)
{
    const struct selection *selection = report->scope->selection;
    if (selection->given & SELECT_RANKS) {
        buf_text(out, " \u00b7 ranks ");
        ranges_format(&selection->ranks, out);
    }
    if (selection->given & SELECT_TIME && report->overview) {
        buf_text(out, " \u00b7 from ");
        buf_double(out, (double)report->overview->timeline->first_ns / 1e9);
        buf_text(out, " s to ");
        buf_double(out, (double)report->overview->timeline->last_ns / 1e9);
        buf_text(out, " s");
    }
    if (selection->given & SELECT_STEP)
        buf_printf(out,
                   selection->first_step == selection->last_step ? " \u00b7 step %" PRId64
                                                                 : " \u00b7 steps %" PRId64,
                   selection->first_step);
    if (selection->last_step > selection->first_step)
        buf_printf(out, "-%" PRId64, selection->last_step);
    if (selection->given & SELECT_CLOCK)
        buf_text(out, " \u00b7 clocks synchronised");
}

static void link_if(bool present, const char *id, const char *label, struct buf *out)
{
    if (present)
        buf_printf(out, "<a href=\"#%s\">%s</a>", id, label);
}

static void add_header(const struct page *page)
{
    const struct report *report = page->report;
    const struct run *run = report->scope->run;
    struct buf *out = page->out;
    struct buf text = {0};
    buf_printf(&text, "%s run%s%s", report->tool, run->directory[0] ? ": " : "", run->directory);
    html_open(out, buf_str(&text));
    buf_text(out, "<header>\n<h1>");
    svg_escape(out, buf_str(&text));
    buf_text(out, "</h1>\n<p>");
    text.size = 0;
    buf_printf(&text, "merged/%s", run->folder);
    describe_selection(report, &text);
    svg_escape(out, buf_str(&text));
    out->failed |= text.failed;
    buf_release(&text);

    buf_text(out, "</p>\n<nav>");
    link_if(report->efficiency, "efficiency", "Efficiency", out);
    link_if(page->has_steps, "steps", "Steps", out);
    link_if(page->has_collectives, "collectives", "Collectives", out);
    link_if(page->has_gpus, "gpus", "GPUs", out);
    link_if(report->overview, "timeline", "Timeline", out);
    link_if(page->metric, "functions", "Functions", out);
    link_if(page->metric, "flame-graph", "Flame graph", out);
    link_if(page->has_messages, "messages", "Messages", out);
    link_if(true, "problems", "Problems", out);
    buf_text(out, "</nav>\n</header>\n");
}

static void add_alarms(const struct problems *problems, struct buf *out)
{
    static const char *const alarms[] = {
        [SEVERITY_ERROR] = "<b>Damaged input:</b> this page leaves out what could not be read.",
        [SEVERITY_UNFINISHED] = "<b>Unfinished run</b> (still running, or killed): events and "
                                "whole ranks may be missing."};
    for (enum severity severity = SEVERITY_ERROR; severity < SEVERITY_NOTE; severity++)
        if (problems_count(problems, severity))
            buf_printf(out,
                       "<p class=\"alarm\">%s See the <a href=\"#problems\">problems</a>.</p>\n",
                       alarms[severity]);
}

static void add_verdict(const struct page *page)
{
    buf_text(page->out, "<p class=\"verdict\" id=\"verdict\">");
    if (page->report->efficiency)
        html_prose(page->out, str_of(page->report->efficiency->verdict));
    else if (page->metric)
        report_profile_verdict(page->metric, &page->hotspots, page->out);
    else
        buf_text(page->out, "Nothing was measured here.");
    buf_text(page->out, "</p>\n");
}

static void metric_tile(struct pop_value metric, struct human (*format)(double), const char *label,
                        struct buf *out)
{
    if (metric.basis != BASIS_UNKNOWN)
        html_tile(out,
                  human_printf("%s%s", format(metric.value).text,
                               metric.basis == BASIS_ASSUMED ? "*" : "")
                      .text,
                  label);
}

static void add_tiles(const struct page *page)
{
    const struct report *report = page->report;
    const struct timeline *timeline = report->overview ? report->overview->timeline : NULL;
    const size_t ranks = timeline ? report->overview->rank_count : report->profile->rank_count;
    const size_t workers = timeline ? timeline->worker_count : report->profile->workers.count;
    struct buf *out = page->out;
    buf_text(out, "<div class=\"tiles\">\n");
    html_tile(out, human_printf("%zu", ranks).text, ranks == 1 ? "rank" : "ranks");
    if (workers != ranks)
        html_tile(out, human_printf("%zu", workers).text, "threads");
    if (timeline)
        html_tile(out, human_seconds(overview_seconds(report->overview)).text, "traced");
    if (report->efficiency) {
        const struct pop_value *metrics = report->efficiency->metrics;
        metric_tile(metrics[POP_RUNTIME], human_seconds, "runtime", out);
        metric_tile(metrics[POP_CRITICAL_PATH], human_seconds, "critical path", out);
        metric_tile(metrics[POP_PARALLEL], human_percent, "parallel efficiency", out);
    } else if (page->hotspots.waiting > 0 && page->hotspots.busy_total > 0) {
        html_tile(out, human_percent(page->hotspots.waiting / page->hotspots.busy_total).text,
                  "in MPI or waiting");
    }
    if (page->pairs.total.count)
        html_tile(out, human_count((double)page->pairs.total.count).text, "messages");
    else if (page->metric)
        html_tile(out, human_count((double)page->metric->functions.count).text, "functions");
    buf_text(out, "</div>\n");
}

static int add_training(const struct page *page, struct error *err)
{
    const struct report *report = page->report;
    if (page->has_steps)
        report_steps(report->steps, page->out);
    if (page->has_gpus)
        report_gpus(report->gpus, page->out);
    return page->has_collectives ? report_collectives(report->efficiency->causes, page->out, err)
                                 : 0;
}

static void add_functions(const struct page *page)
{
    if (page->metric)
        report_top_functions(page->report->profile, page->metric, &page->hotspots, page->out);
    buf_text(page->out, "<div class=\"pair\">\n");
    if (page->report->efficiency)
        report_critical_path(page->report->efficiency, page->out);
    if (page->metric)
        report_uneven_functions(page->metric, &page->hotspots, page->out);
    buf_text(page->out, "</div>\n");
}

static int add_messages(const struct page *page, struct error *err)
{
    static const struct html_column columns[] = {
        {{"Sender", COLUMN_U64}, HTML_NUMBER},
        {{"Receiver", COLUMN_U64}, HTML_NUMBER},
        {{"Messages", COLUMN_REAL}, HTML_NUMBER},
        {{"Bytes", COLUMN_REAL}, HTML_NUMBER, {UNIT_BYTES}, "unknown"}};
    struct buf *out = page->out;
    buf_text(out, "<div class=\"pair\">\n<section id=\"messages\" class=\"picture\">\n");
    const int result = messages_svg(page->report->overview, out, err);
    html_section_end(out);
    if (page->pairs.count) {
        html_section(out, "pairs", "Busiest pairs",
                     "All of them are in trace/overview/messages.tsv.");
        struct html_table html;
        struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
        for (size_t i = 0; i < page->pairs.count; i++) {
            const struct traffic *pair = &page->pairs.largest[i];
            table_u64(table, pair->sender);
            table_u64(table, pair->receiver);
            table_real(table, (double)pair->count);
            table_real(table, pair->bytes < 0 ? NAN : (double)pair->bytes);
            table_end_row(table);
        }
        html_table_end(&html);
        html_section_end(out);
    }
    buf_text(out, "</div>\n");
    return result;
}

static void add_problems(const struct problems *problems, struct buf *out)
{
    static const struct html_column columns[] = {
        {{"Severity"}}, {{"File"}, HTML_PATH}, {{"Position"}}, {{"Message"}, HTML_PROSE}};
    if (problems->count == 0) {
        html_section(out, "problems", "Problems", "None: every input was read to its end.");
        html_section_end(out);
        return;
    }
    html_section(out, "problems", "Problems", "The gravest first.");
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    problems_rows(problems, MOST_PROBLEMS, table);
    html_table_end(&html);
    if (problems->count > MOST_PROBLEMS)
        buf_printf(out, "<p>%zu more are in check/problems.tsv.</p>\n",
                   problems->count - MOST_PROBLEMS);
    html_section_end(out);
}

int report_render(const struct report *report, struct buf *out, struct error *err)
{
    struct page page = {report, profile_main_metric(report->profile), .out = out};
    int result = report->overview ? busiest_pairs_find(report->overview, &page.pairs, err) : 0;
    if (page.metric)
        hotspots_find(report->profile, page.metric, report->problems, &page.hotspots);
    page.has_steps = report->steps && report->steps->rows.count;
    page.has_collectives = report->steps && report->efficiency->causes->collective_count;
    page.has_gpus = report->gpus && report->gpus->devices.count;
    page.has_messages = report->overview && (!report->steps || page.pairs.count);

    add_header(&page);
    add_alarms(report->problems, out);
    add_verdict(&page);
    add_tiles(&page);
    if (report->efficiency)
        report_efficiency(report->efficiency, out);
    if (result == 0)
        result = add_training(&page, err);
    if (report->overview) {
        buf_text(out, "<section id=\"timeline\" class=\"picture\">\n");
        timeline_svg(report->overview, report->efficiency, out);
        html_section_end(out);
    }
    add_functions(&page);
    if (result == 0 && page.metric) {
        buf_text(out, "<section id=\"flame-graph\" class=\"picture\">\n");
        result = flamegraph_render(report->profile, page.metric, out, err);
        html_section_end(out);
    }
    if (result == 0 && page.has_messages)
        result = add_messages(&page, err);
    add_problems(report->problems, out);
    buf_text(
        out,
        "<footer>Made by rankfs. The full tables are in the folders beside report/.</footer>\n");
    html_close(out);
    return result;
}
