#include "views/report/efficiency.h"

#include "views/output/html.h"
#include "views/output/human.h"

enum {
    MOST_WAITS = 6,
    MOST_FUNCTIONS = 10,
    FACTORS = POP_MPI_PARALLEL - POP_PARALLEL /* overall; as many again for MPI and for OpenMP */
};

static void factor_cell(struct pop_value metric, struct buf *out)
{
    static const char *const styles[] = {
        [GRADE_GOOD] = "good", [GRADE_FAIR] = "fair", [GRADE_POOR] = "poor"};
    if (metric.basis == BASIS_UNKNOWN) {
        html_word(out, "unknown");
        return;
    }
    const struct human label = human_printf("%s%s", human_percent(metric.value).text,
                                            metric.basis == BASIS_ASSUMED ? "*" : "");
    html_bar(out, metric.value, styles[human_grade(metric.value)], label.text);
}

static void factor_table(const struct efficiency *efficiency, struct buf *out)
{
    static const struct {
        int depth;
        const char *title, *meaning;
    } factors[FACTORS] = {{0, "Parallel efficiency", "The share of all time that is useful"},
                          {1, "Load balance", "Low if work is shared unevenly"},
                          {1, "Communication", "Low if even the busiest waits"},
                          {2, "Serialisation", "Low if workers take turns"},
                          {2, "Transfer", "Low if moving data takes long"}};
    static const char *const plain[] = {"", "", "", NULL};
    static const char *const hybrid[] = {"", "Overall", "MPI", "OpenMP", NULL};
    const bool split = efficiency->thread_count > efficiency->rank_count;
    buf_text(out, split ? "<div class=\"split\">" : "<div>");
    html_table(out, split ? hybrid : plain);
    for (size_t i = 0; i < FACTORS; i++) {
        buf_printf(out, "<tr><td class=\"depth%d\" title=\"%s\">%s</td>", factors[i].depth,
                   factors[i].meaning, factors[i].title);
        for (size_t level = 0; level < (split ? 3 : 1); level++)
            factor_cell(efficiency->metrics[POP_PARALLEL + level * FACTORS + i], out);
        if (!split)
            buf_printf(out, "<td class=\"about text\">%s</td>", factors[i].meaning);
        buf_char(out, '\n');
    }
    html_table_end(out);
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

static void function_cell(const struct efficiency *efficiency, uint32_t name, struct buf *out)
{
    html_name(out, name == STRTAB_NONE ? STR("(outside every call)")
                                       : strtab_get(&efficiency->timeline->trace->names, name));
}

static void worker_cell(const struct efficiency *efficiency, size_t worker, struct buf *out)
{
    html_word(out, worker_name(efficiency->timeline->trace->workers[worker].id).text);
}

static void wait_table(const struct efficiency *efficiency, struct buf *out)
{
    static const char *const heads[] = {"Worker", "Waited for", "In", "Kind", ">Time", NULL};
    if (efficiency->waits.count == 0) {
        buf_text(out, "<p>The trace shows no wait of one worker for another.</p>\n");
        return;
    }
    html_table(out, heads);
    for (size_t i = 0; i < MIN(efficiency->waits.count, MOST_WAITS); i++) {
        const struct wait *wait = &efficiency->waits.items[i];
        buf_text(out, "<tr>");
        worker_cell(efficiency, wait->worker, out);
        worker_cell(efficiency, wait->waited_for, out);
        function_cell(efficiency, wait->function, out);
        html_word(out, wait_kind_name(wait->kind));
        html_number(out, human_seconds((double)wait->ns / 1e9).text);
    }
    html_table_end(out);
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
    static const char *const heads[] = {"Function", "Mostly on", ">Time", "Share", NULL};
    if (efficiency->functions.count == 0)
        return;
    double total = 0;
    for (size_t i = 0; i < efficiency->functions.count; i++)
        total += (double)efficiency->functions.items[i].ns;
    html_section(out, "critical-path", "On the critical path",
                 "The longest chain of dependent work. The run can be no shorter than this.");
    html_table(out, heads);
    for (size_t i = 0; i < MIN(efficiency->functions.count, MOST_FUNCTIONS); i++) {
        const struct critical_function *function = &efficiency->functions.items[i];
        const double share = total > 0 ? (double)function->ns / total : 0;
        buf_text(out, "<tr>");
        function_cell(efficiency, function->name, out);
        worker_cell(efficiency, function->worker, out);
        html_number(out, human_seconds((double)function->ns / 1e9).text);
        html_bar(out, share, "work", human_percent(share).text);
    }
    html_table_end(out);
    html_section_end(out);
}
