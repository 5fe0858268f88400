#include "analysis/diagnosis/diagnosis.h"

#include "analysis/diagnosis/jobs.h"
#include "analysis/diagnosis/join.h"
#include "analysis/diagnosis/logs.h"
#include "analysis/diagnosis/sources.h"

#include <math.h>
#include <stdlib.h>

struct diagnosed_run *diagnosis_add(struct diagnosis *diagnosis, const char *directory,
                                    const char *merged, const char *folder)
{
    struct diagnosed_run run = {.directory = directory, .folder = folder};
    run.path = arena_printf(&diagnosis->arena, "%s%s%s/%s", directory, directory[0] ? "/" : "",
                            merged, folder);
    evidence_init(&run.evidence);
    if (!run.path || !ARRAY_PUSH(&diagnosis->runs, run))
        return NULL;
    return &diagnosis->runs.items[diagnosis->runs.count - 1];
}

static int by_job(const void *left, const void *right)
{
    const struct diagnosed_run *a = left, *b = right;
    return a->job != b->job ? COMPARE(a->job, b->job) : compare_naturally(a->path, b->path);
}

/* Without times, a job that sorts further down is taken for a later attempt. */
static int latest_first(const struct diagnosed_run *a, const struct diagnosed_run *b)
{
    return a->job_end != b->job_end ? COMPARE(b->job_end, a->job_end) : COMPARE(b->job, a->job);
}

/* Failures, the latest job's first; then the rest by its kind, and slowness by its cost. */
static int by_importance(const void *left, const void *right)
{
    const struct conclusion *a = left, *b = right;
    const struct finding *x = &a->finding, *y = &b->finding;
    const struct diagnosed_run *p = conclusion_source(a), *q = conclusion_source(b);
    if (finding_stops_job(x) != finding_stops_job(y))
        return finding_stops_job(x) ? -1 : 1;
    if (finding_stops_job(x) && p->job != q->job)
        return latest_first(p, q);
    const int order = finding_compare(x, y);
    if (order)
        return order;
    if (p->job != q->job)
        return latest_first(p, q);
    return COMPARE(a->order, b->order);
}

static bool add_lack_of_evidence(struct diagnosis *diagnosis)
{
    struct conclusion conclusion = {finding_blank(FINDING_UNKNOWN, BASIS_UNKNOWN)};
    conclusion.finding.text = "No file here tells how the job went.";
    conclusion.finding.details = "rankfs needs each rank's log, trace, profile, flight recorder "
                                 "dump or table of metrics.\n";
    return ARRAY_PUSH(&diagnosis->conclusions, conclusion);
}

/* By rank, and of one rank the fate that says most first. */
static int by_rank_and_fate(const void *left, const void *right)
{
    const struct rank_fate *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->fate, a->fate);
}

/* How a job's ranks ended, by all its logs. */
static void gather_fates(const struct diagnosed_run *runs, size_t count, struct evidence *known)
{
    for (size_t i = 0; i < count; i++) {
        if (!(runs[i].run->traits & TRAIT_LOG))
            continue;
        known->timed_out |= runs[i].evidence.timed_out;
        for (size_t j = 0; j < runs[i].evidence.fates.count; j++)
            known->failed |= !ARRAY_PUSH(&known->fates, runs[i].evidence.fates.items[j]);
    }
    struct rank_fate *fates = known->fates.items;
    array_sort(fates, known->fates.count, sizeof *fates, by_rank_and_fate);
    size_t kept = 0;
    for (size_t i = 0; i < known->fates.count; i++)
        if (!kept || fates[kept - 1].rank != fates[i].rank)
            fates[kept++] = fates[i];
    known->fates.count = kept;
}

/* Asks a job's histories again, with what its logs say. */
static int reconsider(const struct scope *scope, struct diagnosed_run *runs, size_t count,
                      struct error *err)
{
    struct evidence known;
    evidence_init(&known);
    gather_fates(runs, count, &known);
    int result = evidence_check(&known, err);
    for (size_t i = 0; result == 0 && known.fates.count && i < count; i++) {
        if (!run_has_history(runs[i].run))
            continue;
        evidence_release(&runs[i].evidence);
        evidence_init(&runs[i].evidence);
        const struct scope own = {scope->env, runs[i].run, scope->selection};
        result = run_history_evidence(&own, &known, &runs[i].evidence, err);
    }
    evidence_release(&known);
    return result;
}

int diagnosis_conclude(struct diagnosis *diagnosis, const struct scope *scope, struct error *err)
{
    struct diagnosed_run *runs = diagnosis->runs.items;
    const size_t count = diagnosis->runs.count;
    if (count == 0)
        return add_lack_of_evidence(diagnosis) ? 0 : FAIL_MEMORY(err);
    if ((scope && find_node_logs(scope, runs, count, err) < 0) ||
        jobs_assign(runs, count, &diagnosis->job_count, err) < 0)
        return error_code(err);
    array_sort(runs, count, sizeof *runs, by_job);
    if (scope && judge_logs(scope, runs, count, err) < 0)
        return error_code(err);
    array_sort(runs, count, sizeof *runs, by_job);
    diagnosis->job_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end, diagnosis->job_count++) {
        int64_t job_end = NO_NUMBER;
        for (; end < count && runs[end].job == runs[first].job; end++)
            job_end = MAX(job_end, runs[end].evidence.end);
        for (size_t i = first; i < end; i++)
            runs[i].job_end = job_end;
        if ((scope && reconsider(scope, runs + first, end - first, err) < 0) ||
            join_evidence(diagnosis, runs + first, end - first, err) < 0)
            return error_code(err);
    }
    array_sort(diagnosis->conclusions.items, diagnosis->conclusions.count,
               sizeof *diagnosis->conclusions.items, by_importance);
    return diagnosis->conclusions.count || add_lack_of_evidence(diagnosis) ? 0 : FAIL_MEMORY(err);
}

size_t diagnosis_cost(const struct diagnosis *diagnosis)
{
    size_t cost = diagnosis->arena.cost + diagnosis->runs.capacity * sizeof(struct diagnosed_run) +
                  diagnosis->conclusions.capacity * sizeof(struct conclusion);
    for (size_t i = 0; i < diagnosis->runs.count; i++) {
        const struct evidence *evidence = &diagnosis->runs.items[i].evidence;
        cost += evidence->arena.cost + evidence->fates.capacity * sizeof(struct rank_fate);
    }
    return cost;
}

void diagnosis_release(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->runs.count; i++)
        evidence_release(&diagnosis->runs.items[i].evidence);
    free(diagnosis->runs.items);
    free(diagnosis->conclusions.items);
    arena_release(&diagnosis->arena);
}
