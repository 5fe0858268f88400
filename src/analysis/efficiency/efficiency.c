/* The POP formulas, applied to what a walk has measured. */
#include "analysis/efficiency/efficiency.h"

#include "analysis/efficiency/assessment.h"

#include <math.h>
#include <stdlib.h>

static int measure_threads(struct assessment *assessment, struct error *err)
{
    const struct walk *walk = assessment->walk;
    struct efficiency *result = assessment->result;
    if (!ARRAY_RESERVE(&result->workers, walk->thread_count))
        return FAIL_MEMORY(err);
    double sum = 0, rank_sum = 0;
    int64_t largest = 0;
    for (const struct rank *rank = walk->ranks; rank < walk->ranks + walk->rank_count; rank++) {
        const size_t before = result->workers.count;
        int64_t busiest = 0;
        for (size_t i = 0; i < rank->thread_count; i++) {
            const struct thread *thread = &rank->threads[i];
            if (thread->kind == THREAD_OTHER)
                continue;
            result->workers.items[result->workers.count++] = (struct worker_time){
                thread->worker, walk->stats.untimed_threads ? -1 : thread->useful,
                thread->communication, -1};
            sum += (double)thread->useful;
            busiest = MAX(busiest, thread->useful);
        }
        rank_sum += (double)busiest * (double)(result->workers.count - before);
        largest = MAX(largest, busiest);
    }
    result->rank_count = walk->rank_count;
    result->thread_count = result->workers.count;
    assessment->values[AVG_USEFUL].value = sum / (double)MAX(result->thread_count, 1);
    assessment->values[AVG_RANK_USEFUL].value = rank_sum / (double)MAX(result->thread_count, 1);
    assessment->values[MAX_USEFUL].value = (double)largest;
    return 0;
}

static void measure_runtime(struct assessment *assessment)
{
    const struct walk *walk = assessment->walk;
    int64_t start = INT64_MAX, end = 0, first_start = INT64_MAX, last_start = 0;
    for (const struct rank *rank = walk->ranks; rank < walk->ranks + walk->rank_count; rank++) {
        first_start = MIN(first_start, rank->start);
        last_start = MAX(last_start, rank->start);
        if (rank->to <= rank->from)
            continue;
        start = MIN(start, rank->from);
        end = MAX(end, rank->to);
        assessment->longest_rank = MAX(assessment->longest_rank, rank->to - rank->from);
    }
    assessment->result->start = MIN(start, end);
    assessment->result->end = end;
    assessment->start_spread = last_start - MIN(first_start, last_start);
    assessment->values[RUNTIME].value = (double)(end - assessment->result->start);
}

/* The ranks' unequal starts are no fault of OpenMP, and without OpenMP nothing is. */
static void measure_outside(struct assessment *assessment)
{
    const struct pop_value runtime = assessment->values[RUNTIME];
    struct pop_value *outside = &assessment->values[OUTSIDE_OPENMP];
    const double inside = (double)assessment->longest_rank - (double)assessment->walk->best.outside;
    outside->value = runtime.value - (assessment->has_openmp ? MAX(inside, 0) : 0);
    if (assessment->values[CRITICAL_PATH].basis != BASIS_UNKNOWN)
        outside->value = MAX(outside->value, assessment->values[CRITICAL_PATH].value);
    outside->basis = MAX(outside->basis, runtime.basis);
}

static struct pop_value labelled(double value, enum basis basis)
{
    return basis == BASIS_UNKNOWN || !isfinite(value) ? (struct pop_value){NAN, BASIS_UNKNOWN}
                                                      : (struct pop_value){value, basis};
}

static struct pop_value ratio(struct pop_value a, struct pop_value b)
{
    return labelled(b.value > 0 ? a.value / b.value : NAN, MAX(a.basis, b.basis));
}

static struct pop_value product(struct pop_value a, struct pop_value b)
{
    return labelled(a.value * b.value, MAX(a.basis, b.basis));
}

/* The critical path cancels out of the products, so they are known even where it is not. */
static void apply_formulas(const struct assessment *assessment, struct pop_value *m)
{
    const struct pop_value *v = assessment->values;
    const enum quantity times[] = {RUNTIME, AVG_USEFUL, MAX_USEFUL, PROCESS_PATH, CRITICAL_PATH};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        m[POP_RUNTIME + i] = labelled(in_seconds(v[times[i]].value), v[times[i]].basis);

    m[POP_PARALLEL] = ratio(v[AVG_USEFUL], v[RUNTIME]);
    m[POP_LOAD_BALANCE] = ratio(v[AVG_USEFUL], v[MAX_USEFUL]);
    m[POP_COMMUNICATION] = ratio(v[MAX_USEFUL], v[RUNTIME]);
    m[POP_SERIALISATION] = ratio(v[MAX_USEFUL], v[CRITICAL_PATH]);
    m[POP_TRANSFER] = ratio(v[CRITICAL_PATH], v[RUNTIME]);
    if (!assessment->has_openmp) {
        for (size_t i = 0; i < POP_MPI_PARALLEL - POP_PARALLEL; i++) {
            m[POP_MPI_PARALLEL + i] = m[POP_PARALLEL + i];
            m[POP_OMP_PARALLEL + i] = labelled(1, assessment->floor);
        }
        return;
    }
    m[POP_MPI_LOAD_BALANCE] = ratio(v[AVG_RANK_USEFUL], v[MAX_USEFUL]);
    m[POP_MPI_COMMUNICATION] = ratio(v[PROCESS_PATH], v[OUTSIDE_OPENMP]);
    m[POP_MPI_SERIALISATION] = ratio(v[PROCESS_PATH], v[CRITICAL_PATH]);
    m[POP_MPI_TRANSFER] = ratio(v[CRITICAL_PATH], v[OUTSIDE_OPENMP]);
    m[POP_MPI_PARALLEL] = product(m[POP_MPI_LOAD_BALANCE], m[POP_MPI_COMMUNICATION]);

    m[POP_OMP_LOAD_BALANCE] = ratio(v[AVG_USEFUL], v[AVG_RANK_USEFUL]);
    m[POP_OMP_SERIALISATION] = ratio(v[MAX_USEFUL], v[PROCESS_PATH]);
    m[POP_OMP_TRANSFER] = ratio(v[OUTSIDE_OPENMP], v[RUNTIME]);
    m[POP_OMP_COMMUNICATION] = product(m[POP_OMP_SERIALISATION], m[POP_OMP_TRANSFER]);
    m[POP_OMP_PARALLEL] = product(m[POP_OMP_LOAD_BALANCE], m[POP_OMP_COMMUNICATION]);
}

/* The row in which such a call is counted; CALL_COUNT_KINDS for none. */
static enum call_count count_row(enum call_kind kind)
{
    switch (kind) {
    case CALL_PARALLEL_REGION:
        return COUNT_OMP_REGION;
    case CALL_TEAM_BARRIER:
        return COUNT_OMP_BARRIER;
    case CALL_SEND:
    case CALL_SYNC_SEND:
        return COUNT_SEND;
    case CALL_NONBLOCKING_SEND:
    case CALL_NONBLOCKING_SYNC_SEND:
        return COUNT_ISEND;
    case CALL_RECV:
        return COUNT_RECV;
    case CALL_NONBLOCKING_RECV:
        return COUNT_IRECV;
    case CALL_SEND_RECV:
        return COUNT_SENDRECV;
    case CALL_MATCHED_PROBE:
        return COUNT_MPROBE;
    case CALL_REQUEST_TEST:
        return COUNT_TEST;
    case CALL_REQUEST_WAIT:
        return COUNT_WAIT;
    case CALL_NONBLOCKING_COLLECTIVE:
        return COUNT_ICOLLECTIVE;
    default:
        if (call_is_blocking_collective(kind) && !call_may_synchronise(kind))
            return COUNT_COLLECTIVE;
        return call_communicates(kind) && kind != CALL_TRACER_BARRIER ? COUNT_OTHER_MPI
                                                                      : CALL_COUNT_KINDS;
    }
}

static int find_path(const struct walk *walk, struct efficiency *result, struct error *err)
{
    if (critical_path_find(&result->path, &walk->path_log, walk->best.link,
                           walk->trace->worker_count, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < result->workers.count; i++)
        result->workers.items[i].critical = result->path.by_worker[result->workers.items[i].worker];
    return 0;
}

static int conclude(struct walk *walk, struct efficiency *result, struct error *err)
{
    result->waits = walk->waits;
    walk->waits = (struct waits){0};
    struct assessment assessment = {.walk = walk,
                                    .result = result,
                                    .values[PROCESS_PATH].value = (double)walk->best.process,
                                    .values[CRITICAL_PATH].value = (double)walk->best.path};
    result->unfinished = walk->stats.cut_short ||
                         problems_count(&walk->timeline->calls->problems, SEVERITY_UNFINISHED);
    if (measure_threads(&assessment, err) < 0)
        return error_code(err);
    measure_runtime(&assessment);
    assessment.has_openmp =
        result->thread_count > result->rank_count || in_window(&walk->stats, CALL_PARALLEL_REGION);
    assess_caveats(&assessment);
    if (assessment.failed)
        return FAIL_MEMORY(err);
    measure_outside(&assessment);
    apply_formulas(&assessment, result->metrics);

    for (unsigned kind = 0; kind < CALL_KIND_COUNT; kind++) {
        const enum call_count row = count_row((enum call_kind)kind);
        if (row != CALL_COUNT_KINDS)
            result->counts[row] += walk->stats.entered_within[kind];
    }
    if (result->metrics[POP_CRITICAL_PATH].basis != BASIS_UNKNOWN &&
        find_path(walk, result, err) < 0)
        return error_code(err);
    return assess_causes(&assessment, err) < 0 ? error_code(err) : assess_verdict(&assessment, err);
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct calls_scope *request = arg;
    struct efficiency *result = value;
    result->timeline = timeline_get(request->scope, request->calls->trace, err);
    if (!result->timeline)
        return error_code(err);
    struct walk walk;
    const int status =
        walk_run(&walk, result->timeline, err) < 0 ? error_code(err) : conclude(&walk, result, err);
    walk_release(&walk);
    *cost = result->arena.cost + result->ending.arena.cost + critical_path_cost(&result->path) +
            causes_cost(&result->own_causes) +
            result->workers.capacity * sizeof(struct worker_time) +
            result->waits.capacity * sizeof(struct wait);
    return status;
}

static void release(void *value)
{
    struct efficiency *result = value;
    critical_path_release(&result->path);
    evidence_release(&result->ending);
    causes_release(&result->own_causes);
    memo_put(result->aligned);
    free(result->caveats.items);
    free(result->workers.items);
    free(result->waits.items);
    arena_release(&result->arena);
    memo_put(result->timeline);
}

const struct efficiency *efficiency_get(const struct scope *scope, const struct trace *trace,
                                        struct error *err)
{
    static const struct memo_type type = {sizeof(struct efficiency), build, release};
    return calls_memo(scope, trace, &type, err);
}
