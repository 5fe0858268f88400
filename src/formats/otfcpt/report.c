#include "formats/otfcpt/report.h"

#include "base/lines.h"
#include "base/number.h"
#include "formats/otfcpt/find.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Clocks that disagree a little can put an honest efficiency just above 1. */
#define HIGHEST_EFFICIENCY 1.05
/* How far a product of two rounded efficiencies may be from the rounded product. */
#define ROUNDING 0.01

enum section {
    OUTSIDE,
    SUMMARY, /* the one "[pop]" line */
    MPI_STATS,
    OMPT_STATS,
    RESULTS,
    METRICS
};

static const char *const headings[] = {[SUMMARY] = "[pop] sere:",
                                       [MPI_STATS] = "-MPI stats:-",
                                       [OMPT_STATS] = "-OMPT stats:-",
                                       [RESULTS] = "-CritPath Analysis Tool results:",
                                       [METRICS] = "-POP metrics-"};

/* The row MPI_I*coll is left unknown: OTF-CPT prints the count of blocking collectives there. */
static const char *const mpi_labels[OTFCPT_MPI_COUNTS] = {
    "MPI_*send:", "MPI_I*send:", "MPI_*mprobe:", "MPI_Recv:", "MPI_Irecv:",
    "MPI_*coll:", NULL,          "MPI_Test*:",   "MPI_Wait*:"};

static const char *const ompt_labels[OTFCPT_OMPT_COUNTS] = {
    "taskCreate:",      "taskSchedule:",  "implTaskBegin:", "implTaskEnd:",
    "syncRegionBegin:", "syncRegionEnd:", "mutexAcquire:"};

static const char *const time_labels[OTFCPT_TIMES] = {
    "=> Average Computation (in s):", "=> Maximum Computation (in s):",
    "=> Max crit. computation (in s):", "=> Maximum crit. proc-local computation (in s):",
    "=> Total runtime (in s):"};

static const char *const factor_labels[OTFCPT_FACTORS] = {
    "Parallel Efficiency:", "Load Balance:", "Communication Efficiency:",
    "Serialisation Efficiency:", "Transfer Efficiency:"};

struct parser {
    struct otfcpt_reports *all;
    const struct run_input *input;
    struct lines lines;
    size_t first; /* the file's first report */
    enum section section;
    struct otfcpt_report report;
    unsigned rows_seen; /* a bit for each efficiency */
};

/* Only a report's first fault of each gravity is worth a line: the others follow from it. */
static void flag(struct parser *parser, enum otfcpt_fault fault, enum severity severity,
                 uint64_t line, const char *label, const char *message)
{
    if (fault <= parser->report.fault)
        return;
    parser->report.fault = fault;
    problems_add(&parser->all->problems, severity, parser->input->file.path,
                 line ? AT_LINE(line) : NOWHERE, "%s%s%s", label, label[0] ? " " : "", message);
}

/* A program that has called setlocale prints a decimal comma. */
static bool parse_number(struct str text, double *value)
{
    char copy[DBL_MAX_10_EXP + NUMBER_ROOM]; /* all that %f can print */
    if (text.size > sizeof copy)
        return false;
    for (size_t i = 0; i < text.size; i++)
        copy[i] = (char)(text.data[i] == ',' ? '.' : text.data[i]);
    return str_to_double((struct str){copy, text.size}, value) && isfinite(*value);
}

/* A launcher may put a rank or a time before each line, so a label can be anywhere in it. */
static bool read_row(struct parser *parser, const char *label, double *value)
{
    const struct str line = parser->lines.text;
    const char *at = label ? str_find(line, label) : NULL;
    if (!at)
        return false;
    const struct str text = str_trim(str_from(line, (size_t)(at - line.data) + strlen(label)));
    const char *name = label[0] == '=' ? label + strlen("=> ") : label;
    const uint64_t number = parser->lines.number;
    if (!parser->lines.ended) {
        *value = NAN; /* digits may be missing */
    } else if (!parse_number(text, value)) {
        *value = NAN;
        flag(parser, OTFCPT_NAN, SEVERITY_ERROR, number, name,
             str_find(text, "nan") ? "is nan; was the measurement never started (stopped=1)?"
                                   : "is not a number");
    } else if (*value < 0) {
        flag(parser, OTFCPT_IMPOSSIBLE, SEVERITY_ERROR, number, name,
             "is negative, which is impossible");
    }
    return true;
}

static void read_rows(struct parser *parser, const char *const *labels, double *values,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (read_row(parser, labels[i], &values[i]))
            return;
}

static void read_size(struct parser *parser, const char *label, double *value)
{
    if (read_row(parser, label, value) && !isnan(*value) &&
        (*value < 1 || *value > UINT32_MAX || *value != floor(*value))) {
        *value = NAN;
        flag(parser, OTFCPT_IMPOSSIBLE, SEVERITY_ERROR, parser->lines.number, label + strlen("=> "),
             "is impossible");
    }
}

static void read_efficiency(struct parser *parser)
{
    const struct str line = parser->lines.text;
    for (size_t factor = 0; factor < OTFCPT_FACTORS; factor++) {
        const char *at = str_find(line, factor_labels[factor]);
        if (!at)
            continue;
        const struct str before = {line.data, (size_t)(at - line.data)};
        const size_t level = str_ends(before, "MPI ") ? 1 : str_ends(before, "OMP ") ? 2 : 0;
        const size_t index = level * OTFCPT_FACTORS + factor;
        read_row(parser, factor_labels[factor], &parser->report.efficiencies[index]);
        parser->rows_seen |= 1U << index;
    }
}

static void fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

/* A count of zero has no row. */
static void zero_counts(const char *const *labels, double *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = labels[i] ? 0 : NAN;
}

/* In a section that was cut short, a missing row may have been lost. */
static void forget_zeros(double *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = counts[i] == 0 ? NAN : counts[i];
}

static void begin_report(struct parser *parser, uint64_t line)
{
    struct otfcpt_report *report = &parser->report;
    *report = (struct otfcpt_report){parser->input, line, .processes = NAN, .threads = NAN};
    fill(report->times, OTFCPT_TIMES, NAN);
    fill(report->efficiencies, OTFCPT_EFFICIENCIES, NAN);
    fill(report->mpi, OTFCPT_MPI_COUNTS, NAN);
    fill(report->ompt, OTFCPT_OMPT_COUNTS, NAN);
    parser->rows_seen = 0;
}

/*
 * The option metric_factor multiplies every efficiency, and the report does not say so. But
 * parallel efficiency is the product of two others, which gives the factor away.
 */
static double printed_scale(const double *efficiencies)
{
    bool fractions = true;
    for (size_t i = 0; i < OTFCPT_EFFICIENCIES; i++)
        fractions &= !(efficiencies[i] > HIGHEST_EFFICIENCY);
    if (fractions)
        return 1;
    for (size_t i = 0; i < OTFCPT_EFFICIENCIES; i += OTFCPT_FACTORS) {
        const double *e = &efficiencies[i];
        const double scale = e[OTFCPT_LOAD_BALANCE] * e[OTFCPT_COMMUNICATION] / e[OTFCPT_PARALLEL];
        if (scale > 0.1 && scale < 1e7)
            return pow(10, fmax(round(log10(scale)), 0));
    }
    return efficiencies[OTFCPT_LOAD_BALANCE] > HIGHEST_EFFICIENCY ? 100 : 1;
}

static void check_efficiencies(struct parser *parser)
{
    struct otfcpt_report *report = &parser->report;
    double *e = report->efficiencies;
    const double scale = printed_scale(e);
    if (scale != 1)
        problems_add(&parser->all->problems, SEVERITY_NOTE, parser->input->file.path,
                     AT_LINE(report->line), "efficiencies were divided by %.0f (metric_factor)",
                     scale);
    for (size_t i = 0; i < OTFCPT_EFFICIENCIES; i++) {
        /* Rounding to the six printed decimals first keeps 61.916 from becoming 0.61915999... */
        if (scale != 1)
            e[i] = round(e[i] * 1e6) / (scale * 1e6);
        if (e[i] > HIGHEST_EFFICIENCY)
            flag(parser, OTFCPT_IMPOSSIBLE, SEVERITY_ERROR, report->line, "",
                 "an efficiency is above 1, which is impossible; was there a second MPI_Pcontrol "
                 "window?");
    }
    if (fabs(e[OTFCPT_LOAD_BALANCE] * e[OTFCPT_COMMUNICATION] - e[OTFCPT_PARALLEL]) > ROUNDING)
        flag(parser, OTFCPT_IMPOSSIBLE, SEVERITY_ERROR, report->line, "",
             "parallel efficiency is not load balance times communication efficiency");
}

/* The report's own numbers win: a name is wrong when ranks have unequal numbers of threads. */
static void take_size_from_name(struct parser *parser)
{
    struct otfcpt_report *report = &parser->report;
    struct otfcpt_name name;
    if (!otfcpt_parse_name(parser->input->name, &name) || !name.processes || !name.threads)
        return;
    const double threads = (double)name.processes * (double)name.threads;
    if (isnan(report->processes))
        report->processes = (double)name.processes;
    if (isnan(report->threads))
        report->threads = threads;
    if (report->processes != (double)name.processes || report->threads != threads)
        problems_add(&parser->all->problems, SEVERITY_NOTE, parser->input->file.path,
                     AT_LINE(report->line),
                     "has %.0f processes and %.0f threads in all, whatever its name says",
                     report->processes, report->threads);
}

static int end_report(struct parser *parser, bool at_end_of_file, struct error *err)
{
    struct otfcpt_reports *all = parser->all;
    if (parser->rows_seen != (1U << OTFCPT_EFFICIENCIES) - 1 || at_end_of_file)
        flag(parser, OTFCPT_INCOMPLETE, at_end_of_file ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
             parser->report.line, "",
             at_end_of_file ? "the report stops short" : "the report lacks some efficiencies");
    if (parser->section == MPI_STATS)
        forget_zeros(parser->report.mpi, OTFCPT_MPI_COUNTS);
    if (parser->section == OMPT_STATS)
        forget_zeros(parser->report.ompt, OTFCPT_OMPT_COUNTS);
    check_efficiencies(parser);
    take_size_from_name(parser);
    if (parser->report.threads < parser->report.processes)
        flag(parser, OTFCPT_IMPOSSIBLE, SEVERITY_ERROR, parser->report.line, "",
             "there are fewer threads than processes, which is impossible");
    parser->section = OUTSIDE;
    if (all->reports.count - parser->first == MOST_REPORTS_OF_A_FILE)
        return FAIL(err, EFBIG, "has more reports than the limit of %d", MOST_REPORTS_OF_A_FILE);
    return ARRAY_PUSH(&all->reports, parser->report) ? 0 : FAIL_MEMORY(err);
}

static int begin_section(struct parser *parser, enum section section, struct error *err)
{
    const int result = section <= parser->section ? end_report(parser, false, err) : 0;
    if (result < 0)
        return result;
    if (parser->section == OUTSIDE)
        begin_report(parser, parser->lines.number);
    parser->section = section;
    if (section == MPI_STATS)
        zero_counts(mpi_labels, parser->report.mpi, OTFCPT_MPI_COUNTS);
    if (section == OMPT_STATS)
        zero_counts(ompt_labels, parser->report.ompt, OTFCPT_OMPT_COUNTS);
    return 0;
}

static int read_line(struct parser *parser, struct error *err)
{
    struct otfcpt_report *report = &parser->report;
    for (enum section section = SUMMARY; section <= METRICS; section++)
        if (str_find(parser->lines.text, headings[section]))
            return begin_section(parser, section, err);
    switch (parser->section) {
    case OUTSIDE:
    case SUMMARY: /* it only repeats what follows */
        break;
    case MPI_STATS:
        read_rows(parser, mpi_labels, report->mpi, OTFCPT_MPI_COUNTS);
        break;
    case OMPT_STATS:
        read_rows(parser, ompt_labels, report->ompt, OTFCPT_OMPT_COUNTS);
        break;
    case RESULTS:
        read_size(parser, "=> Number of processes:", &report->processes);
        read_size(parser, "=> Number of threads:", &report->threads);
        read_rows(parser, time_labels, report->times, OTFCPT_TIMES);
        break;
    case METRICS:
        if (str_find(parser->lines.text, "-------------------------------------------"))
            return end_report(parser, false, err);
        read_efficiency(parser);
        break;
    }
    return 0;
}

/* A file with no report still gets a row, so that its run is seen to be missing. */
static int add_missing_report(struct parser *parser, bool blamed, struct error *err)
{
    begin_report(parser, 0);
    if (blamed)
        parser->report.fault = OTFCPT_INCOMPLETE;
    else if (parser->input->file.size == 0)
        flag(parser, OTFCPT_INCOMPLETE, SEVERITY_UNFINISHED, 0, "", "is empty");
    else
        flag(parser, OTFCPT_INCOMPLETE, SEVERITY_ERROR, 0, "", "holds no OTF-CPT report");
    return end_report(parser, true, err);
}

static int read_file(struct otfcpt_reports *all, struct env *env, const struct run_input *input,
                     struct error *err)
{
    struct parser parser = {all, input, .first = all->reports.count};
    lines_open(&parser.lines, &env->files, &input->file);
    int result = input->file.error ? FAIL(err, input->file.error, "cannot be read") : 0;
    while (result == 0 && (result = lines_next(&parser.lines, err)) > 0)
        result = read_line(&parser, err);
    lines_close(&parser.lines);

    const bool blamed = result < 0;
    if (blamed)
        result = run_blame(&input->file, err, &all->problems);
    if (result == 0 && parser.section != OUTSIDE && end_report(&parser, true, err) < 0)
        result = run_blame(&input->file, err, &all->problems);
    if (result == 0 && all->reports.count == parser.first)
        result = add_missing_report(&parser, blamed, err);
    if (result == 0)
        all->reports.items[parser.first].alone = all->reports.count == parser.first + 1;
    return result;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct otfcpt_reports *all = value;
    const struct scope *scope = arg;
    int result = 0;
    for (size_t i = 0; result == 0 && i < scope->run->input_count; i++)
        result = read_file(all, scope->env, &scope->run->inputs[i], err);
    if (result == 0)
        result = problems_check(&all->problems, err);
    if (result == 0)
        env_report(scope->env, &all->problems);
    *cost = all->reports.capacity * sizeof *all->reports.items + problems_cost(&all->problems);
    return result;
}

static void release(void *value)
{
    struct otfcpt_reports *all = value;
    free(all->reports.items);
    problems_release(&all->problems);
}

const struct otfcpt_reports *otfcpt_reports_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct otfcpt_reports), build, release};
    return run_memo(scope, &type, err);
}
