/* pop.txt. */
#include "views/efficiency/views.h"

#include "base/escape.h"
#include "views/output/amount.h"
#include "views/output/human.h"

enum {
    LINE_WIDTH = 96,
    NAME_WIDTH = 56,
    MOST_ROWS = 5,
    MOST_LEGS = 16
};

/* Breaks lines between words, and indents all but the first by `indent`. */
static void paragraph(struct buf *out, const char *text, size_t indent)
{
    struct str rest = str_of(text);
    size_t column = indent;
    for (struct str word; (word = str_take_word(&rest)).size; column += word.size) {
        if (column > indent && column + 1 + word.size > LINE_WIDTH) {
            buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            buf_char(out, ' ');
            column++;
        }
        escape_plain(out, word);
    }
    buf_char(out, '\n');
}

static struct worker_name name_of(const struct efficiency *efficiency, size_t worker)
{
    return worker_name(efficiency->timeline->trace->workers[worker].id);
}

static void put_function(struct buf *out, const struct efficiency *efficiency, uint32_t name)
{
    name_within(out,
                name == STRTAB_NONE ? STR("(outside every function)")
                                    : strtab_get(&efficiency->timeline->trace->names, name),
                NAME_WIDTH);
}

static void put_value(struct buf *out, struct pop_value value, struct human (*format)(double),
                      bool is_last)
{
    if (value.basis == BASIS_UNKNOWN)
        buf_printf(out, "%10s%s", "unknown", is_last ? "" : "        ");
    else
        buf_printf(out, "%10s %-*s", format(value.value).text, is_last ? 0 : 7,
                   basis_name(value.basis));
}

static void put_metrics(const struct efficiency *efficiency, struct buf *out)
{
    static const int indents[] = {0, 2, 2, 4, 4};
    buf_printf(out, "%-30s%10s%18s%18s\n", "", "overall", "MPI", "OpenMP");
    for (unsigned row = 0; row < COUNT_OF(indents); row++) {
        buf_printf(out, "%*s%-*s", indents[row], "", 30 - indents[row],
                   pop_metric_title(POP_PARALLEL + row));
        put_value(out, efficiency->metrics[POP_PARALLEL + row], human_percent, false);
        put_value(out, efficiency->metrics[POP_MPI_PARALLEL + row], human_percent, false);
        put_value(out, efficiency->metrics[POP_OMP_PARALLEL + row], human_percent, true);
        buf_char(out, '\n');
    }
    buf_char(out, '\n');
    for (enum pop_metric metric = POP_RUNTIME; metric < POP_PARALLEL; metric++) {
        buf_printf(out, "%-30s", pop_metric_title(metric));
        put_value(out, efficiency->metrics[metric], human_seconds, true);
        buf_char(out, '\n');
    }
}

static void put_counts(const struct efficiency *efficiency, struct buf *out)
{
    static const char *const titles[CALL_COUNT_KINDS] = {"MPI sends",
                                                         "MPI non-blocking sends",
                                                         "MPI matched probes",
                                                         "MPI receives",
                                                         "MPI non-blocking receives",
                                                         "MPI collectives",
                                                         "MPI non-blocking collectives",
                                                         "MPI tests",
                                                         "MPI waits",
                                                         "MPI send-receives",
                                                         "MPI, other calls",
                                                         "OpenMP parallel regions",
                                                         "OpenMP barriers"};
    const char *heading = "\nCalls of all workers\n";
    for (enum call_count kind = 0; kind < CALL_COUNT_KINDS; kind++) {
        if (!efficiency->counts[kind])
            continue;
        buf_printf(out, "%s  %-28s%10llu\n", heading, titles[kind],
                   (unsigned long long)efficiency->counts[kind]);
        heading = "";
    }
}

/* Its main legs: those that are at least a hundredth of the run. */
static void put_route(const struct efficiency *efficiency, struct buf *out)
{
    buf_printf(out, "\nCritical path (%llu %s in critical-path.tsv)\n",
               (unsigned long long)efficiency->leg_count,
               efficiency->leg_count == 1 ? "leg" : "legs");
    size_t shown = 0;
    uint64_t last = UINT64_MAX;
    for (size_t i = 0; i < efficiency->drawn.count && shown <= MOST_LEGS; i++) {
        const struct leg *leg = &efficiency->drawn.items[i];
        if (leg->end - leg->start < (efficiency->end - efficiency->start) / 100 ||
            leg->worker == last)
            continue;
        buf_text(out, shown ? " > " : "  mainly through ");
        buf_text(out, shown++ < MOST_LEGS ? name_of(efficiency, leg->worker).text : "...");
        last = leg->worker;
    }
    buf_text(out, shown ? "\n" : "");
    for (size_t i = 0; i < MIN(efficiency->functions.count, MOST_ROWS); i++) {
        const struct critical_function *function = &efficiency->functions.items[i];
        buf_printf(out, "  %10s  ", human_seconds((double)function->ns / 1e9).text);
        put_function(out, efficiency, function->name);
        buf_char(out, '\n');
    }
}

static void put_waits(const struct efficiency *efficiency, struct buf *out)
{
    buf_text(out, "\nLongest waits (all are in waits.tsv)\n");
    for (size_t i = 0; i < MIN(efficiency->waits.count, MOST_ROWS); i++) {
        const struct wait *wait = &efficiency->waits.items[i];
        buf_printf(out, "  %10s  %s for %s, %s, in ", human_seconds((double)wait->ns / 1e9).text,
                   name_of(efficiency, wait->worker).text,
                   name_of(efficiency, wait->waited_for).text, wait_kind_name(wait->kind));
        put_function(out, efficiency, wait->function);
        buf_char(out, '\n');
    }
}

static void put_caveats(const struct efficiency *efficiency, enum basis basis, const char *heading,
                        struct buf *out)
{
    for (size_t i = 0; i < efficiency->caveats.count; i++) {
        if (efficiency->caveats.items[i].basis != basis)
            continue;
        buf_printf(out, "%s  - ", heading);
        paragraph(out, efficiency->caveats.items[i].text, 4);
        heading = "";
    }
}

void efficiency_summary(const struct efficiency *efficiency, struct buf *out)
{
    problems_banner(&efficiency->timeline->calls->problems, out);
    buf_printf(out, "POP efficiency of %zu %s with %zu %s in all", efficiency->rank_count,
               efficiency->rank_count == 1 ? "rank" : "ranks", efficiency->thread_count,
               efficiency->thread_count == 1 ? "thread" : "threads");
    if (efficiency->end > efficiency->start)
        buf_printf(out, ", from %.6f s to %.6f s", (double)efficiency->start / 1e9,
                   (double)efficiency->end / 1e9);
    buf_text(out, "\n\n");
    put_metrics(efficiency, out);
    put_counts(efficiency, out);
    if (efficiency->leg_count && !efficiency->unfinished)
        put_route(efficiency, out);
    if (efficiency->waits.count && !efficiency->unfinished)
        put_waits(efficiency, out);
    put_caveats(efficiency, BASIS_UNKNOWN, "\nWhy some values are unknown\n", out);
    put_caveats(efficiency, BASIS_ASSUMED, "\nWhat is assumed\n", out);
    put_caveats(efficiency, BASIS_EXACT, "\nKeep in mind\n", out);
    /* On one line, for `tail -1`. */
    buf_char(out, '\n');
    escape_plain(out, str_of(efficiency->verdict));
    buf_char(out, '\n');
}
