#include "views/scaling/views.h"

#include "base/escape.h"
#include "views/check/problems.h"
#include "views/table/text.h"

#include <math.h>

enum {
    TITLE_WIDTH = 36,
    COLUMN_WIDTH = 10,
    RUNS_ACROSS = 8 /* more start another table */
};

const struct scaling_line scaling_lines[] = {
    {"Runtime", POP_RUNTIME, 0, true},
    {"Speedup", SCALING_SPEEDUP},
    {"Global efficiency, strong scaling", SCALING_STRONG_GLOBAL, 0, true},
    {"Computational scalability", SCALING_STRONG_COMPUTATION, 1},
    {"Global efficiency, weak scaling", SCALING_WEAK_GLOBAL},
    {"Computational scalability", SCALING_WEAK_COMPUTATION, 1},
    {"Parallel efficiency", POP_PARALLEL, 0, true},
    {"Load balance", POP_LOAD_BALANCE, 1},
    {"Communication efficiency", POP_COMMUNICATION, 1},
    {"Serialisation efficiency", POP_SERIALISATION, 2},
    {"Transfer efficiency", POP_TRANSFER, 2},
    {"MPI parallel efficiency", POP_MPI_PARALLEL, 0, true},
    {"Load balance", POP_MPI_LOAD_BALANCE, 1},
    {"Communication efficiency", POP_MPI_COMMUNICATION, 1},
    {"Serialisation efficiency", POP_MPI_SERIALISATION, 2},
    {"Transfer efficiency", POP_MPI_TRANSFER, 2},
    {"OpenMP parallel efficiency", POP_OMP_PARALLEL, 0, true},
    {"Load balance", POP_OMP_LOAD_BALANCE, 1},
    {"Communication efficiency", POP_OMP_COMMUNICATION, 1},
    {"Serialisation efficiency", POP_OMP_SERIALISATION, 2},
    {"Transfer efficiency", POP_OMP_TRANSFER, 2},
    {0}};

bool scaling_shows(const struct scaling *scaling, const struct scaling_line *line)
{
    return scaling->threaded || line->metric < POP_MPI_PARALLEL || line->metric >= POP_METRIC_COUNT;
}

bool scaling_is_fraction(unsigned metric)
{
    return metric >= POP_PARALLEL && metric != SCALING_SPEEDUP;
}

struct human scaling_value(const struct scaling_run *run, unsigned metric)
{
    const double value = run->values[metric];
    if (isnan(value))
        return (struct human){"-"};
    if (fabs(value) >= 1e7)
        return human_printf("%.0e", value);
    if (scaling_is_fraction(metric))
        return human_percent(value);
    return metric == SCALING_SPEEDUP ? human_printf("%.2f", value) : human_seconds(value);
}

struct human scaling_size(const struct scaling_run *run)
{
    if (!(run->processes > 0 && run->threads > 0))
        return (struct human){"?"};
    return human_printf("%.0fx%.4g", run->processes, run->threads / run->processes);
}

static void add_columns(struct table *out)
{
    static const struct column first[] = {
        {"processes", COLUMN_REAL}, {"threads", COLUMN_REAL}, {"run"}, {"basis"}, {"flag"}, {0}};
    static const struct column compared[] = {{"strong_computational_scalability", COLUMN_REAL},
                                             {"strong_global_efficiency", COLUMN_REAL},
                                             {"weak_computational_scalability", COLUMN_REAL},
                                             {"weak_global_efficiency", COLUMN_REAL},
                                             {"speedup", COLUMN_REAL},
                                             {0}};
    static const struct column ompt[] = {
        {"ompt_task_create", COLUMN_REAL},         {"ompt_task_schedule", COLUMN_REAL},
        {"ompt_implicit_task_begin", COLUMN_REAL}, {"ompt_implicit_task_end", COLUMN_REAL},
        {"ompt_sync_region_begin", COLUMN_REAL},   {"ompt_sync_region_end", COLUMN_REAL},
        {"ompt_mutex_acquire", COLUMN_REAL},       {0}};
    table_columns(out, first);
    for (enum pop_metric metric = 0; metric < POP_METRIC_COUNT; metric++)
        table_column(out, pop_metric_name(metric), COLUMN_REAL);
    table_columns(out, compared);
    for (enum call_count kind = 0; kind < CALL_COUNT_KINDS; kind++)
        table_column(out, call_count_name(kind), COLUMN_REAL);
    table_columns(out, ompt);
}

static void cells(struct table *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_real(out, values[i]);
}

void scaling_table(const struct scaling *scaling, struct table *out)
{
    add_columns(out);
    for (size_t i = 0; i < scaling->runs.count; i++) {
        const struct scaling_run *run = &scaling->runs.items[i];
        table_real(out, run->processes);
        table_real(out, run->threads);
        table_text(out, run->name);
        table_text(out, run->basis);
        table_text(out, run->flag);
        cells(out, run->values, COUNT_OF(run->values));
        cells(out, run->calls, COUNT_OF(run->calls));
        cells(out, run->ompt, COUNT_OF(run->ompt));
        table_end_row(out);
    }
}

static void text_table(const struct scaling *scaling, size_t first, size_t end, struct buf *out)
{
    const struct scaling_run *runs = scaling->runs.items;
    struct human names[RUNS_ACROSS];
    struct text_column columns[1 + RUNS_ACROSS] = {{{"Run"}, -TITLE_WIDTH}};
    for (size_t i = first; i < end; i++) {
        names[i - first] = human_printf("%s[%zu]", runs[i].flag ? "FLAG " : "", i + 1);
        columns[1 + i - first] = (struct text_column){{names[i - first].text}, COLUMN_WIDTH, 1};
    }
    struct text_table text;
    struct table *table = text_table_begin(&text, columns, 1 + end - first, out);
    table_text(table, "Processes x threads");
    for (size_t i = first; i < end; i++)
        table_text(table, scaling_size(&runs[i]).text);
    table_end_row(table);
    for (const struct scaling_line *line = scaling_lines; line->title; line++) {
        if (!scaling_shows(scaling, line))
            continue;
        buf_text(out, line->opens_group ? "\n" : "");
        table_text(table, human_printf("%*s%s", 2 * line->depth, "", line->title).text);
        for (size_t i = first; i < end; i++)
            table_text(table, scaling_value(&runs[i], line->metric).text);
        table_end_row(table);
    }
    text_table_end(&text);
    buf_char(out, '\n');
}

static void text_runs(const struct scaling *scaling, struct buf *out)
{
    for (size_t i = 0; i < scaling->runs.count; i++) {
        const struct scaling_run *run = &scaling->runs.items[i];
        buf_printf(out, "[%zu] ", i + 1);
        escape_plain(out, str_of(run->name));
        if (run == scaling->base)
            buf_text(out, "; the base");
        if (run->assumed)
            buf_text(out, "; with the assumptions in its efficiency/pop.txt");
        if (run->flag)
            buf_printf(out, "; FLAGGED (%s): not to be trusted, and compared with no other",
                       run->flag);
        buf_char(out, '\n');
    }
}

void scaling_text(const struct scaling *scaling, struct buf *out)
{
    problems_banner(&scaling->problems, out);
    if (scaling->runs.count == 0) {
        buf_text(out, "No OTF-CPT report, TAU trace or OTF2 archive was found.\n");
        return;
    }
    for (size_t first = 0; first < scaling->runs.count; first += RUNS_ACROSS)
        text_table(scaling, first, MIN(first + RUNS_ACROSS, scaling->runs.count), out);
    text_runs(scaling, out);
    buf_text(out, scaling->base
                      ? "\nRead the strong lines if all runs solve the same problem, and the weak "
                        "lines if it grows\nwith the threads. Global efficiency is parallel "
                        "efficiency times computational scalability.\n"
                      : "\nScalability is unknown: no sound run tells its useful time. OTF-CPT "
                        "of 2024 prints\nthat only with verbose=1.\n");
}
