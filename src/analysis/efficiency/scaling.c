#include "analysis/efficiency/scaling.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static struct scaling_run unknown_run(const char *name, double processes, double threads)
{
    struct scaling_run run = {name, processes, threads};
    for (size_t i = 0; i < COUNT_OF(run.values); i++)
        run.values[i] = NAN;
    for (size_t i = 0; i < COUNT_OF(run.calls); i++)
        run.calls[i] = NAN;
    for (size_t i = 0; i < COUNT_OF(run.ompt); i++)
        run.ompt[i] = NAN;
    return run;
}

static struct scaling_run reported_run(const char *name, const struct otfcpt_report *report)
{
    static const enum pop_metric times[OTFCPT_TIMES] = {
        POP_AVG_USEFUL, POP_MAX_USEFUL, POP_CRITICAL_PATH, POP_MAX_PROCESS_PATH, POP_RUNTIME};
    static const char *const flags[] = {[OTFCPT_INCOMPLETE] = "incomplete",
                                        [OTFCPT_IMPOSSIBLE] = "impossible",
                                        [OTFCPT_NAN] = "nan"};
    _Static_assert(POP_PARALLEL + OTFCPT_EFFICIENCIES == POP_METRIC_COUNT, "the same fifteen");
    _Static_assert(COUNT_WAIT + 1 == OTFCPT_MPI_COUNTS, "the same nine");

    struct scaling_run run = unknown_run(name, report->processes, report->threads);
    for (size_t i = 0; i < OTFCPT_TIMES; i++)
        run.values[times[i]] = report->times[i];
    memcpy(&run.values[POP_PARALLEL], report->efficiencies, sizeof report->efficiencies);
    memcpy(run.calls, report->mpi, sizeof report->mpi);
    memcpy(run.ompt, report->ompt, sizeof report->ompt);
    run.basis = "reported";
    run.flag = flags[report->fault];
    return run;
}

int scaling_add_reports(struct scaling *scaling, const struct otfcpt_reports *reports,
                        struct error *err)
{
    for (size_t i = 0; i < reports->reports.count; i++) {
        const struct otfcpt_report *report = &reports->reports.items[i];
        const char *path = report->input->file.path;
        const char *name = report->alone
                               ? arena_copy(&scaling->arena, str_of(path))
                               : arena_printf(&scaling->arena, "%s:%" PRIu64, path, report->line);
        if (!name || !ARRAY_PUSH(&scaling->runs, reported_run(name, report)))
            return FAIL_MEMORY(err);
    }
    problems_join(&scaling->problems, &reports->problems);
    return problems_check(&scaling->problems, err);
}

int scaling_add_trace(struct scaling *scaling, const char *name,
                      const struct efficiency *efficiency, struct error *err)
{
    const struct problems *problems = &efficiency->timeline->calls->problems;
    struct scaling_run run =
        unknown_run(arena_copy(&scaling->arena, str_of(name)), (double)efficiency->rank_count,
                    (double)efficiency->thread_count);
    enum basis basis = BASIS_EXACT;
    for (size_t i = 0; i < POP_METRIC_COUNT; i++) {
        run.values[i] = efficiency->metrics[i].value;
        if (efficiency->metrics[i].basis == BASIS_ASSUMED)
            basis = BASIS_ASSUMED;
    }
    for (size_t i = 0; i < CALL_COUNT_KINDS; i++)
        run.calls[i] = (double)efficiency->counts[i];
    run.basis = basis_name(basis);
    run.assumed = basis == BASIS_ASSUMED;
    run.flag = problems_count(problems, SEVERITY_ERROR)        ? "damaged"
               : problems_count(problems, SEVERITY_UNFINISHED) ? "unfinished"
                                                               : NULL;
    if (!run.name || !ARRAY_PUSH(&scaling->runs, run))
        return FAIL_MEMORY(err);
    problems_join(&scaling->problems, problems);
    return problems_check(&scaling->problems, err);
}

static int compare_sizes(double a, double b)
{
    return COMPARE(isnan(a) ? INFINITY : a, isnan(b) ? INFINITY : b);
}

static int compare_runs(const void *left, const void *right)
{
    const struct scaling_run *a = left;
    const struct scaling_run *b = right;
    int order = compare_sizes(a->threads, b->threads);
    if (order == 0)
        order = compare_sizes(a->processes, b->processes);
    return order ? order : compare_naturally(a->name, b->name);
}

/* A time that was rounded to zero gives no ratio. */
static double ratio(double above, double below)
{
    return above > 0 && below > 0 ? above / below : NAN;
}

static void compare_with_base(struct scaling_run *run, const struct scaling_run *base)
{
    double *values = run->values;
    const double useful = values[POP_AVG_USEFUL];
    const double base_useful = base->values[POP_AVG_USEFUL];
    values[SCALING_STRONG_COMPUTATION] = ratio(base_useful * base->threads, useful * run->threads);
    values[SCALING_WEAK_COMPUTATION] = ratio(base_useful, useful);
    values[SCALING_STRONG_GLOBAL] = values[POP_PARALLEL] * values[SCALING_STRONG_COMPUTATION];
    values[SCALING_WEAK_GLOBAL] = values[POP_PARALLEL] * values[SCALING_WEAK_COMPUTATION];
    values[SCALING_SPEEDUP] = ratio(base->values[POP_RUNTIME], values[POP_RUNTIME]);
}

void scaling_finish(struct scaling *scaling)
{
    struct scaling_run *runs = scaling->runs.items;
    array_sort(runs, scaling->runs.count, sizeof *runs, compare_runs);
    for (size_t i = 0; i < scaling->runs.count; i++)
        scaling->threaded |= runs[i].threads != runs[i].processes;
    for (size_t i = 0; i < scaling->runs.count && !scaling->base; i++)
        if (!runs[i].flag && runs[i].values[POP_AVG_USEFUL] > 0)
            scaling->base = &runs[i];
    for (size_t i = 0; i < scaling->runs.count && scaling->base; i++)
        if (!runs[i].flag)
            compare_with_base(&runs[i], scaling->base);
}

void scaling_release(struct scaling *scaling)
{
    free(scaling->runs.items);
    problems_release(&scaling->problems);
    arena_release(&scaling->arena);
}
