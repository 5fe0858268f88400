#include "analysis/superpmi/analysis.h"

#include "analysis/superpmi/worker_states.h"

#include <stdlib.h>

struct reading {
    struct spmi_analysis *analysis;
    struct claim claim;
};

const char *spmi_mcl_name(enum spmi_mcl which)
{
    static const char *const names[SPMI_MCLS] = {"fail.mcl",   "diff.mcl",    "errors.mcl",
                                                 "misses.mcl", "asserts.mcl", "suspects.mcl"};
    return names[which];
}

const struct spmi_contexts *spmi_mcl_contexts(const struct spmi_analysis *analysis,
                                              enum spmi_mcl which)
{
    const struct spmi_list *failures = analysis->fail_list, *diffs = analysis->diff_list;
    const struct spmi_contexts *const lists[SPMI_MCLS] = {
        [SPMI_MCL_FAIL] = failures->written ? &failures->contexts : &analysis->failed,
        [SPMI_MCL_DIFF] = diffs->written ? &diffs->contexts : &analysis->outcomes.diffs,
        [SPMI_MCL_ERRORS] = &analysis->outcomes.errors,
        [SPMI_MCL_MISSES] = &analysis->outcomes.misses,
        [SPMI_MCL_ASSERTS] = &analysis->asserted,
        [SPMI_MCL_SUSPECTS] = &analysis->suspects};
    return lists[which];
}

static size_t cost_of(const struct spmi_analysis *analysis)
{
    const struct spmi_outcomes *outcomes = &analysis->outcomes;
    const size_t contexts = outcomes->errors.capacity + outcomes->misses.capacity +
                            outcomes->diffs.capacity + analysis->asserted.capacity +
                            analysis->suspects.capacity + analysis->failed.capacity;
    return contexts * sizeof(uint32_t) + spmi_asserts_cost(&analysis->asserts) +
           spmi_misses_cost(&analysis->misses) + spmi_compiles_cost(&analysis->compiles) +
           analysis->output->worker_list.count * sizeof *analysis->statuses +
           problems_cost(&analysis->problems);
}

static int add_message(struct spmi_analysis *analysis, uint32_t worker,
                       const struct spmi_record *record, struct error *err)
{
    struct spmi_outcomes *outcomes = &analysis->outcomes;
    const uint32_t context = record->head.context;
    switch (record->head.kind) {
    case SPMI_MISSING:
        return ARRAY_PUSH(&outcomes->misses, context)
                   ? spmi_misses_add(&analysis->misses, record, err)
                   : FAIL_MEMORY(err);
    case SPMI_ASSERT:
        return ARRAY_PUSH(&analysis->asserted, context) && ARRAY_PUSH(&outcomes->errors, context)
                   ? spmi_asserts_add(&analysis->asserts, worker, record, err)
                   : FAIL_MEMORY(err);
    case SPMI_FAILURE:
        return ARRAY_PUSH(&outcomes->errors, context) ? 0 : FAIL_MEMORY(err);
    case SPMI_ASM_DIFF:
        return ARRAY_PUSH(&outcomes->diffs, context) ? 0 : FAIL_MEMORY(err);
    default:
        return 0;
    }
}

static int visit_message(void *arg, const struct stream *stream, const struct spmi_record *record,
                         struct error *err)
{
    struct reading *reading = arg;
    struct spmi_analysis *analysis = reading->analysis;
    const uint32_t worker = analysis->output->worker_list.items[spmi_stream_worker(stream)].number;
    const int result = add_message(analysis, worker, record, err);
    return result < 0 ? result : claim_raise(&reading->claim, cost_of(analysis), err);
}

static int read_logs(struct spmi_analysis *analysis, struct memory_limit *limit, struct error *err)
{
    struct reading reading = {analysis, {limit}};
    int result = 0;
    for (enum spmi_role role = SPMI_STDOUT; role <= SPMI_STDERR && result == 0; role++)
        result = spmi_visit(limit->scope, analysis->output, role, visit_message, &reading, err);
    if (result == 0)
        result = spmi_asserts_finish(&analysis->asserts, err);
    if (result == 0)
        result = spmi_misses_finish(&analysis->misses, err);
    return result == 0 ? spmi_contexts_normalize(&analysis->outcomes.diffs, err) : result;
}

/*
 * An error always reaches stderr, while MISSING lines may be turned off or lost in a crash. So a
 * listed context of which nothing else is known is a miss, if its worker's stderr is at hand.
 */
static int add_silent_misses(struct spmi_analysis *analysis, struct error *err)
{
    const struct spmi_worker_list *worker_list = &analysis->output->worker_list;
    const struct spmi_contexts *listed = &analysis->fail_list->contexts;
    const uint32_t stride = analysis->stride;
    struct map with_stderr = {0};
    bool stored = true;
    for (size_t i = 0; i < worker_list->count && stored; i++) {
        const struct input *log = worker_list->items[i].files[SPMI_STDERR];
        stored = !log || log->error || map_put(&with_stderr, worker_list->items[i].number);
    }
    for (size_t i = 0; i < listed->count && with_stderr.count && stored; i++)
        if (map_find(&with_stderr, (listed->items[i] - 1) % stride) &&
            !spmi_contexts_count(&analysis->outcomes.diffs, listed->items[i]))
            stored = ARRAY_PUSH(&analysis->outcomes.misses, listed->items[i]);
    map_release(&with_stderr);
    return stored ? 0 : FAIL_MEMORY(err);
}

static int normalize_outcomes(struct spmi_analysis *analysis, struct error *err)
{
    struct spmi_outcomes *outcomes = &analysis->outcomes;
    int result = spmi_contexts_normalize(&outcomes->diffs, err);
    if (result == 0)
        result = add_silent_misses(analysis, err);
    struct spmi_contexts *const rest[] = {&outcomes->errors, &outcomes->misses,
                                          &analysis->asserted};
    for (size_t i = 0; i < COUNT_OF(rest) && result == 0; i++)
        result = spmi_contexts_normalize(rest[i], err);
    if (result < 0)
        return result;
    spmi_contexts_remove(&outcomes->misses, &outcomes->errors);
    if (analysis->fail_list->written)
        return 0;
    return spmi_contexts_append(&analysis->failed, &outcomes->errors) &&
                   spmi_contexts_append(&analysis->failed, &outcomes->misses)
               ? spmi_contexts_sort(&analysis->failed, err)
               : FAIL_MEMORY(err);
}

static int build_analysis(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct spmi_analysis *analysis = value;
    const struct scope *scope = arg;
    analysis->output = spmi_output_get(scope, err);
    analysis->fail_list = analysis->output ? spmi_list_get(scope, SPMI_FAIL_LIST, err) : NULL;
    analysis->diff_list = analysis->fail_list ? spmi_list_get(scope, SPMI_DIFF_LIST, err) : NULL;
    if (!analysis->diff_list)
        return error_code(err);
    analysis->stride = spmi_stride(analysis->output);

    struct problems *problems = &analysis->problems;
    problems_join(problems, &analysis->fail_list->problems);
    problems_join(problems, &analysis->diff_list->problems);
    problems_join(problems, &analysis->output->problems);
    struct memory_limit limit = {scope, "asserts, misses and size changes"};
    int result = read_logs(analysis, &limit, err);
    if (result == 0)
        result = spmi_compiles_read(&analysis->compiles, &analysis->outcomes, &limit,
                                    analysis->output, problems, err);
    if (result == 0)
        result = normalize_outcomes(analysis, err);
    if (result == 0)
        result = spmi_deduce_states(analysis, scope->run, err);
    if (result == 0)
        result = problems_check(problems, err);
    if (result == 0)
        env_report(scope->env, problems);
    *cost = cost_of(analysis);
    return result;
}

static void release_analysis(void *value)
{
    struct spmi_analysis *analysis = value;
    memo_put(analysis->output);
    memo_put(analysis->fail_list);
    memo_put(analysis->diff_list);
    free(analysis->outcomes.errors.items);
    free(analysis->outcomes.misses.items);
    free(analysis->outcomes.diffs.items);
    free(analysis->asserted.items);
    free(analysis->suspects.items);
    free(analysis->failed.items);
    spmi_asserts_release(&analysis->asserts);
    spmi_misses_release(&analysis->misses);
    spmi_compiles_release(&analysis->compiles);
    free(analysis->statuses);
    problems_release(&analysis->problems);
}

const struct spmi_analysis *spmi_analysis_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct spmi_analysis), build_analysis,
                                          release_analysis};
    return run_memo(scope, &type, err);
}
