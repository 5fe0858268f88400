#include "views/report/sections.h"

#include "analysis/efficiency/grade.h"
#include "analysis/efficiency/route.h"
#include "views/report/html.h"
#include "views/table/html.h"
#include "views/text/human.h"

enum {
    MOST_WAITS = 6,
    MOST_FUNCTIONS = 10,
    FACTORS = POP_MPI_PARALLEL - POP_PARALLEL /* overall; as many again for MPI and for OpenMP */
};

static void factor_cell(struct pop_value metric, struct html_table *html)
{
    static const char *const styles[] = {
        [GRADE_GOOD] = "good", [GRADE_FAIR] = "fair", [GRADE_POOR] = "poor"};
    if (metric.basis != BASIS_UNKNOWN)
        html->next = (struct html_accent){styles[grade_of(metric.value)],
                                          .mark = metric.basis == BASIS_ASSUMED ? "*" : ""};
    table_real(&html->table, metric.value);
}

static void factor_table(const struct efficiency *efficiency, struct buf *out)
{
    static const struct {
        const char *style, *title, *meaning;
    } factors[FACTORS] = {{"depth0", "Parallel efficiency", "The share of all time that is useful"},
                          {"depth1", "Load balance", "Low if work is shared unevenly"},
                          {"depth1", "Communication", "Low if even the busiest waits"},
                          {"depth2", "Serialisation", "Low if workers take turns"},
                          {"depth2", "Transfer", "Low if moving data takes long"}};
    static const struct html_column plain[] = {
        {{""}}, {{"", COLUMN_REAL}, HTML_BAR, .unknown = "unknown"}, {{""}, HTML_PROSE}};
    static const struct html_column hybrid[] = {
        {{""}},
        {{"Overall", COLUMN_REAL}, HTML_BAR, .unknown = "unknown"},
        {{"MPI", COLUMN_REAL}, HTML_BAR, .unknown = "unknown"},
        {{"OpenMP", COLUMN_REAL}, HTML_BAR, .unknown = "unknown"}};
    const bool split = efficiency->thread_count > efficiency->rank_count;
    buf_text(out, split ? "<div class=\"split\">" : "<div>");
    struct html_table html;
    struct table *table = split ? html_table_begin(&html, hybrid, COUNT_OF(hybrid), out)
                                : html_table_begin(&html, plain, COUNT_OF(plain), out);
    for (size_t i = 0; i < FACTORS; i++) {
        html.next = (struct html_accent){factors[i].style, factors[i].meaning};
        table_text(table, factors[i].title);
        for (size_t level = 0; level < (split ? 3 : 1); level++)
            factor_cell(efficiency->metrics[POP_PARALLEL + level * FACTORS + i], &html);
        if (!split) {
            html.next.style = "about text";
            table_text(table, factors[i].meaning);
        }
        table_end_row(table);
    }
    html_table_end(&html);
    buf_text(out, "</div>\n");
}

static void caveat_list(const struct efficiency *efficiency, struct buf *out)
{
    if (efficiency->caveats.count == 0)
        return;
    bool unknown = false;
    for (size_t i = 0; i < FACTORS; i++)
        unknown |= efficiency->metrics[POP_PARALLEL + i].basis == BASIS_UNKNOWN;
    buf_printf(out, "<details%s><summary>What is assumed (*) or unknown, and why</summary><ul>\n",
               unknown ? " open" : "");
    for (size_t i = 0; i < efficiency->caveats.count; i++) {
        buf_text(out, "<li>");
        html_prose(out, str_of(efficiency->caveats.items[i].text));
        buf_text(out, "</li>\n");
    }
    buf_text(out, "</ul></details>\n");
}

static void function_cell(const struct efficiency *efficiency, uint32_t name, struct table *table)
{
    table_str(table, name == STRTAB_NONE ? STR("(outside every call)")
                                         : strtab_get(&efficiency->timeline->trace->names, name));
}

static void worker_cell(const struct efficiency *efficiency, size_t worker, struct table *table)
{
    table_text(table, worker_name(efficiency->timeline->trace->workers[worker].id).text);
}

static void wait_table(const struct efficiency *efficiency, struct buf *out)
{
    static const struct html_column columns[] = {
        {{"Worker"}},
        {{"Waited for"}},
        {{"In"}, HTML_NAME},
        {{"Kind"}},
        {{"Time", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}}};
    if (efficiency->waits.count == 0) {
        buf_text(out, "<p>The trace shows no wait of one worker for another.</p>\n");
        return;
    }
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < MIN(efficiency->waits.count, MOST_WAITS); i++) {
        const struct wait *wait = &efficiency->waits.items[i];
        worker_cell(efficiency, wait->worker, table);
        worker_cell(efficiency, wait->waited_for, table);
        function_cell(efficiency, wait->function, table);
        table_text(table, wait_kind_name(wait->kind));
        table_real(table, (double)wait->ns / 1e9);
        table_end_row(table);
    }
    html_table_end(&html);
}

void report_efficiency(const struct efficiency *efficiency, struct buf *out)
{
    buf_text(out, "<div class=\"pair\">\n");
    html_section(out, "efficiency", "Efficiency",
                 "The POP metrics. Each is the product of those under it.");
    factor_table(efficiency, out);
    caveat_list(efficiency, out);
    html_section_end(out);
    html_section(out, "waits", "Largest waits", "All of them are in efficiency/waits.tsv.");
    wait_table(efficiency, out);
    html_section_end(out);
    buf_text(out, "</div>\n");
}

void report_critical_path(const struct efficiency *efficiency, struct buf *out)
{
    static const struct html_column columns[] = {
        {{"Function"}, HTML_NAME},
        {{"Mostly on"}},
        {{"Time", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"Share", COLUMN_REAL}, HTML_BAR}};
    if (efficiency->path.functions.count == 0)
        return;
    const double total = route_work(efficiency);
    html_section(out, "critical-path", "On the critical path",
                 "The longest chain of dependent work. The run can be no shorter than this.");
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < MIN(efficiency->path.functions.count, MOST_FUNCTIONS); i++) {
        const struct critical_function *function = &efficiency->path.functions.items[i];
        function_cell(efficiency, function->name, table);
        worker_cell(efficiency, function->worker, table);
        table_real(table, (double)function->ns / 1e9);
        table_real(table, total > 0 ? (double)function->ns / total : 0);
        table_end_row(table);
    }
    html_table_end(&html);
    html_section_end(out);
}
