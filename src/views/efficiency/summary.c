/* pop.txt. */
#include "views/efficiency/views.h"

#include "analysis/efficiency/route.h"
#include "base/escape.h"
#include "views/check/problems.h"
#include "views/table/text.h"

enum {
    LINE_WIDTH = 96,
    TITLE_WIDTH = 30,
    NAME_WIDTH = 56,
    MOST_ROWS = 5,
    MOST_SEGMENTS = 16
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

static void value_cells(struct table *table, struct pop_value value)
{
    table_real(table, value.value);
    table_text(table, value.basis == BASIS_UNKNOWN ? NULL : basis_name(value.basis));
}

static void put_factors(const struct efficiency *efficiency, struct buf *out)
{
    static const int indents[] = {0, 2, 2, 4, 4};
    static const struct text_column columns[] = {
        {{""}, -TITLE_WIDTH}, {{"overall", COLUMN_REAL}, 10, 0, {UNIT_SHARE}, .unknown = "unknown"},
        {{""}, -7, 1},        {{"MPI", COLUMN_REAL}, 10, 0, {UNIT_SHARE}, .unknown = "unknown"},
        {{""}, -7, 1},        {{"OpenMP", COLUMN_REAL}, 10, 0, {UNIT_SHARE}, .unknown = "unknown"},
        {{""}, 0, 1}};
    /* A framework's job has neither MPI nor OpenMP, and so only the first three. */
    const bool split = !efficiency->timeline->trace->recorded;
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, split ? COUNT_OF(columns) : 3, out);
    for (unsigned row = 0; row < COUNT_OF(indents); row++) {
        buf_printf(table_draft(table), "%*s%s", indents[row], "",
                   pop_metric_title(POP_PARALLEL + row));
        table_add_draft(table);
        value_cells(table, efficiency->metrics[POP_PARALLEL + row]);
        if (split) {
            value_cells(table, efficiency->metrics[POP_MPI_PARALLEL + row]);
            value_cells(table, efficiency->metrics[POP_OMP_PARALLEL + row]);
        }
        table_end_row(table);
    }
    text_table_end(&text);
}

static void put_times(const struct efficiency *efficiency, struct buf *out)
{
    static const struct text_column columns[] = {
        {{""}, -TITLE_WIDTH},
        {{"", COLUMN_REAL}, 10, 0, {UNIT_SECONDS}, .unknown = "unknown"},
        {{""}, 0, 1}};
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
    for (enum pop_metric metric = POP_RUNTIME; metric < POP_PARALLEL; metric++) {
        table_text(table, pop_metric_title(metric));
        value_cells(table, efficiency->metrics[metric]);
        table_end_row(table);
    }
    text_table_end(&text);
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
    /* In a derived trace, each operation is a call that starts it and some that wait. */
    static const char *const operations[CALL_COUNT_KINDS] = {
        [COUNT_ISEND] = "Sends", [COUNT_IRECV] = "Receives", [COUNT_ICOLLECTIVE] = "Collectives"};
    const char *heading = "\nCalls of all workers\n";
    for (enum call_count kind = 0; kind < CALL_COUNT_KINDS; kind++) {
        const char *title = efficiency->timeline->trace->recorded ? operations[kind] : titles[kind];
        if (!efficiency->counts[kind] || !title)
            continue;
        buf_printf(out, "%s  %-28s%10llu\n", heading, title,
                   (unsigned long long)efficiency->counts[kind]);
        heading = "";
    }
}

static void put_route(const struct efficiency *efficiency, struct buf *out)
{
    buf_printf(out, "\nCritical path (%llu %s in critical-path.tsv)\n",
               (unsigned long long)efficiency->path.segment_count,
               efficiency->path.segment_count == 1 ? "leg" : "legs");
    uint64_t workers[MOST_SEGMENTS + 1];
    const size_t shown = route_main_workers(efficiency, workers, COUNT_OF(workers));
    for (size_t i = 0; i < shown; i++) {
        buf_text(out, i ? " > " : "  mainly through ");
        buf_text(out, i < MOST_SEGMENTS ? name_of(efficiency, workers[i]).text : "...");
    }
    buf_text(out, shown ? "\n" : "");
    for (size_t i = 0; i < MIN(efficiency->path.functions.count, MOST_ROWS); i++) {
        const struct critical_function *function = &efficiency->path.functions.items[i];
        buf_printf(out, "  %10s  ", human_seconds((double)function->ns / 1e9).text);
        put_function(out, efficiency, function->name);
        buf_char(out, '\n');
    }
}

static void put_causes(const struct efficiency *efficiency, struct buf *out)
{
    const struct causes *causes = efficiency->causes;
    buf_text(out, "\nWaiting by its cause (all are in causes.tsv)\n");
    for (size_t i = 0; i < MIN(causes->costs.count, MOST_ROWS); i++) {
        const struct cause *cause = &causes->costs.items[i];
        buf_printf(out, "  %10s  by %s, in ",
                   human_seconds((cause->short_term + cause->long_term) / 1e9).text,
                   name_of(efficiency, cause->worker).text);
        put_function(out, efficiency, causes->sites.items[cause->site].name);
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
    if (efficiency->headline) {
        paragraph(out, efficiency->headline->text, 0);
        buf_char(out, '\n');
    }
    buf_printf(out, "POP efficiency of %zu %s with %zu %s in all", efficiency->rank_count,
               efficiency->rank_count == 1 ? "rank" : "ranks", efficiency->thread_count,
               efficiency->thread_count == 1 ? "thread" : "threads");
    if (efficiency->end > efficiency->start)
        buf_printf(out, ", from %.6f s to %.6f s", (double)efficiency->start / 1e9,
                   (double)efficiency->end / 1e9);
    buf_text(out, "\n\n");
    put_factors(efficiency, out);
    buf_char(out, '\n');
    put_times(efficiency, out);
    put_counts(efficiency, out);
    if (efficiency->causes->costs.count && !efficiency->unfinished)
        put_causes(efficiency, out);
    if (efficiency->path.segment_count && !efficiency->unfinished)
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
