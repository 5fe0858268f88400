#include "analysis/superpmi/analysis.h"

#include "analysis/superpmi/worker_states.h"

#include <stdlib.h>

enum {
    LISTED_AT_ONCE = 8192
};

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

const struct spmi_sorted *spmi_mcl_contexts(const struct spmi_analysis *analysis,
                                            enum spmi_mcl which)
{
    const struct spmi_list *own = which == SPMI_MCL_FAIL   ? analysis->fail_list
                                  : which == SPMI_MCL_DIFF ? analysis->diff_list
                                                           : NULL;
    return own && own->written ? &own->contexts : &analysis->implied[which];
}

/* Without its finished lists. */
static size_t cost_of(const struct spmi_analysis *analysis)
{
    const struct spmi_outcomes *outcomes = &analysis->outcomes;
    const size_t contexts = outcomes->errors.capacity + outcomes->misses.capacity +
                            outcomes->diffs.capacity + analysis->asserted.capacity;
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

/* Merges the misses that only the failing list implies with those that are known. */
struct miss_merger {
    struct spmi_analysis *analysis;
    struct map with_stderr; /* the workers' numbers */
    struct spmi_contexts listed, merged;
    size_t next_known;
    uint32_t last; /* of the listed ones so far */
};

/*
 * An error always reaches stderr, while MISSING lines may be turned off or lost in a crash. So a
 * listed context of which nothing else is known is a miss, if its worker's stderr is at hand.
 */
static bool is_silent_miss(const struct miss_merger *merger, uint32_t context)
{
    const struct spmi_outcomes *outcomes = &merger->analysis->outcomes;
    return map_find(&merger->with_stderr, (context - 1) % merger->analysis->stride) &&
           !spmi_contexts_count(&outcomes->diffs, context) &&
           !spmi_contexts_count(&outcomes->errors, context) &&
           !spmi_contexts_count(&outcomes->misses, context);
}

/* Takes those in `listed`, and the known ones below them. */
static bool merge_listed(struct miss_merger *merger)
{
    const struct spmi_contexts *known = &merger->analysis->outcomes.misses;
    merger->merged.count = 0;
    for (size_t i = 0; i < merger->listed.count; i++) {
        const uint32_t context = merger->listed.items[i];
        for (; merger->next_known < known->count && known->items[merger->next_known] < context;
             merger->next_known++)
            if (!ARRAY_PUSH(&merger->merged, known->items[merger->next_known]))
                return false;
        if (context != merger->last && is_silent_miss(merger, context) &&
            !ARRAY_PUSH(&merger->merged, context))
            return false;
        merger->last = context;
    }
    return true;
}

static int merge_misses(struct miss_merger *merger, struct error *err)
{
    struct spmi_analysis *analysis = merger->analysis;
    const struct spmi_worker_list *worker_list = &analysis->output->worker_list;
    for (size_t i = 0; i < worker_list->count; i++) {
        const struct input *log = worker_list->items[i].files[SPMI_STDERR];
        if (log && !log->error && !map_put(&merger->with_stderr, worker_list->items[i].number))
            return FAIL_MEMORY(err);
    }
    const struct spmi_sorted *listed = &analysis->fail_list->contexts;
    struct spmi_sorted *misses = &analysis->implied[SPMI_MCL_MISSES];
    for (size_t at = 0; at < listed->count && merger->with_stderr.count; at += LISTED_AT_ONCE) {
        if (spmi_sorted_read(listed, at, LISTED_AT_ONCE, &merger->listed, err) < 0)
            return error_code(err);
        if (!merge_listed(merger))
            return FAIL_MEMORY(err);
        if (spmi_sorted_add(misses, &merger->merged, err) < 0)
            return error_code(err);
    }
    const struct spmi_contexts *known = &analysis->outcomes.misses;
    const size_t done = merger->next_known;
    return done == known->count
               ? 0
               : spmi_sorted_add(misses,
                                 &(struct spmi_contexts){known->items + done, known->count - done},
                                 err);
}

static int list_misses(struct spmi_analysis *analysis, const struct env *env, struct error *err)
{
    struct miss_merger merger = {analysis};
    analysis->implied[SPMI_MCL_MISSES].numbers.room = env->options->memory / 8;
    const int result = merge_misses(&merger, err);
    map_release(&merger.with_stderr);
    free(merger.listed.items);
    free(merger.merged.items);
    return result;
}

static int list_failures(struct spmi_analysis *analysis, struct error *err)
{
    struct spmi_contexts failed = {0};
    const int result = spmi_contexts_append(&failed, &analysis->outcomes.errors) &&
                               spmi_contexts_append(&failed, &analysis->outcomes.misses)
                           ? spmi_contexts_sort(&failed, err)
                           : FAIL_MEMORY(err);
    if (result == 0)
        spmi_sorted_adopt(&analysis->implied[SPMI_MCL_FAIL], &failed);
    free(failed.items);
    return result;
}

static int list_outcomes(struct spmi_analysis *analysis, const struct env *env, struct error *err)
{
    struct spmi_outcomes *outcomes = &analysis->outcomes;
    struct spmi_contexts *const all[] = {&outcomes->diffs, &outcomes->errors, &outcomes->misses,
                                         &analysis->asserted};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (spmi_contexts_normalize(all[i], err) < 0)
            return error_code(err);
    spmi_contexts_remove(&outcomes->misses, &outcomes->errors);
    if (list_misses(analysis, env, err) < 0 ||
        (!analysis->fail_list->written && list_failures(analysis, err) < 0))
        return error_code(err);
    spmi_sorted_adopt(&analysis->implied[SPMI_MCL_DIFF], &outcomes->diffs);
    spmi_sorted_adopt(&analysis->implied[SPMI_MCL_ERRORS], &outcomes->errors);
    spmi_sorted_adopt(&analysis->implied[SPMI_MCL_ASSERTS], &analysis->asserted);
    free(outcomes->misses.items);
    outcomes->misses = (struct spmi_contexts){0};
    return 0;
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
        result = list_outcomes(analysis, scope->env, err);
    if (result == 0)
        result = spmi_deduce_states(analysis, scope->run, err);
    if (result == 0)
        spmi_sorted_adopt(&analysis->implied[SPMI_MCL_SUSPECTS], &analysis->suspects);
    if (result == 0)
        result = problems_check(problems, err);
    if (result == 0)
        env_report(scope->env, problems);
    *cost = cost_of(analysis);
    for (size_t i = 0; i < SPMI_MCLS; i++)
        *cost += scratch_cost(&analysis->implied[i].numbers);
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
    for (size_t i = 0; i < SPMI_MCLS; i++)
        scratch_release(&analysis->implied[i].numbers);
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
