#include "formats/superpmi/findings.h"

#include "formats/superpmi/outcome.h"

#include <stdlib.h>

struct reading {
    struct spmi_findings *findings;
    struct claim claim;
};

const char *spmi_mcl_name(enum spmi_mcl which)
{
    static const char *const names[SPMI_MCLS] = {"fail.mcl",   "diff.mcl",    "errors.mcl",
                                                 "misses.mcl", "asserts.mcl", "suspects.mcl"};
    return names[which];
}

const struct spmi_contexts *spmi_mcl_contexts(const struct spmi_findings *findings,
                                              enum spmi_mcl which)
{
    const struct spmi_list *failures = findings->fail_list, *diffs = findings->diff_list;
    const struct spmi_contexts *const lists[SPMI_MCLS] = {
        [SPMI_MCL_FAIL] = failures->written ? &failures->contexts : &findings->failed,
        [SPMI_MCL_DIFF] = diffs->written ? &diffs->contexts : &findings->verdicts.diffs,
        [SPMI_MCL_ERRORS] = &findings->verdicts.errors,
        [SPMI_MCL_MISSES] = &findings->verdicts.misses,
        [SPMI_MCL_ASSERTS] = &findings->asserted,
        [SPMI_MCL_SUSPECTS] = &findings->suspects};
    return lists[which];
}

static size_t cost_of(const struct spmi_findings *findings)
{
    const struct spmi_verdicts *verdicts = &findings->verdicts;
    const size_t contexts = verdicts->errors.capacity + verdicts->misses.capacity +
                            verdicts->diffs.capacity + findings->asserted.capacity +
                            findings->suspects.capacity + findings->failed.capacity;
    return contexts * sizeof(uint32_t) + spmi_asserts_cost(&findings->asserts) +
           spmi_misses_cost(&findings->misses) + spmi_compiles_cost(&findings->compiles) +
           findings->transcript->roster.count * sizeof *findings->fates +
           problems_cost(&findings->problems);
}

static int add_message(struct spmi_findings *findings, uint32_t worker,
                       const struct spmi_record *record, struct error *err)
{
    struct spmi_verdicts *verdicts = &findings->verdicts;
    const uint32_t context = record->head.context;
    switch (record->head.kind) {
    case SPMI_MISSING:
        return ARRAY_PUSH(&verdicts->misses, context)
                   ? spmi_misses_add(&findings->misses, record, err)
                   : FAIL_MEMORY(err);
    case SPMI_ASSERT:
        return ARRAY_PUSH(&findings->asserted, context) && ARRAY_PUSH(&verdicts->errors, context)
                   ? spmi_asserts_add(&findings->asserts, worker, record, err)
                   : FAIL_MEMORY(err);
    case SPMI_FAILURE:
        return ARRAY_PUSH(&verdicts->errors, context) ? 0 : FAIL_MEMORY(err);
    case SPMI_ASM_DIFF:
        return ARRAY_PUSH(&verdicts->diffs, context) ? 0 : FAIL_MEMORY(err);
    default:
        return 0;
    }
}

static int visit_message(void *arg, const struct stream *stream, const struct spmi_record *record,
                         struct error *err)
{
    struct reading *reading = arg;
    struct spmi_findings *findings = reading->findings;
    const uint32_t worker = findings->transcript->roster.items[spmi_stream_worker(stream)].number;
    const int result = add_message(findings, worker, record, err);
    return result < 0 ? result : claim_raise(&reading->claim, cost_of(findings), err);
}

static int read_logs(struct spmi_findings *findings, struct memory_limit *limit, struct error *err)
{
    struct reading reading = {findings, {limit}};
    int result = 0;
    for (enum spmi_role role = SPMI_STDOUT; role <= SPMI_STDERR && result == 0; role++)
        result = spmi_visit(limit->scope, findings->transcript, role, visit_message, &reading, err);
    if (result == 0)
        result = spmi_asserts_finish(&findings->asserts, err);
    if (result == 0)
        result = spmi_misses_finish(&findings->misses, err);
    return result == 0 ? spmi_contexts_settle(&findings->verdicts.diffs, err) : result;
}

/*
 * An error always reaches stderr, while MISSING lines may be turned off or lost in a crash. So a
 * listed context of which nothing else is known is a miss, if its worker's stderr is at hand.
 */
static int add_silent_misses(struct spmi_findings *findings, struct error *err)
{
    const struct spmi_roster *roster = &findings->transcript->roster;
    const struct spmi_contexts *listed = &findings->fail_list->contexts;
    const uint32_t stride = findings->stride;
    struct map heard = {0};
    bool stored = true;
    for (size_t i = 0; i < roster->count && stored; i++) {
        const struct input *log = roster->items[i].files[SPMI_STDERR];
        stored = !log || log->error || map_put(&heard, roster->items[i].number);
    }
    for (size_t i = 0; i < listed->count && heard.count && stored; i++)
        if (map_find(&heard, (listed->items[i] - 1) % stride) &&
            !spmi_contexts_count(&findings->verdicts.diffs, listed->items[i]))
            stored = ARRAY_PUSH(&findings->verdicts.misses, listed->items[i]);
    map_release(&heard);
    return stored ? 0 : FAIL_MEMORY(err);
}

static int settle_verdicts(struct spmi_findings *findings, struct error *err)
{
    struct spmi_verdicts *verdicts = &findings->verdicts;
    int result = spmi_contexts_settle(&verdicts->diffs, err);
    if (result == 0)
        result = add_silent_misses(findings, err);
    struct spmi_contexts *const rest[] = {&verdicts->errors, &verdicts->misses,
                                          &findings->asserted};
    for (size_t i = 0; i < COUNT_OF(rest) && result == 0; i++)
        result = spmi_contexts_settle(rest[i], err);
    if (result < 0)
        return result;
    spmi_contexts_remove(&verdicts->misses, &verdicts->errors);
    if (findings->fail_list->written)
        return 0;
    return spmi_contexts_append(&findings->failed, &verdicts->errors) &&
                   spmi_contexts_append(&findings->failed, &verdicts->misses)
               ? spmi_contexts_sort(&findings->failed, err)
               : FAIL_MEMORY(err);
}

static int build_findings(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct spmi_findings *findings = value;
    const struct scope *scope = arg;
    findings->transcript = spmi_transcript_get(scope, err);
    findings->fail_list = findings->transcript ? spmi_list_get(scope, SPMI_FAIL_LIST, err) : NULL;
    findings->diff_list = findings->fail_list ? spmi_list_get(scope, SPMI_DIFF_LIST, err) : NULL;
    if (!findings->diff_list)
        return error_code(err);
    findings->stride = spmi_stride(findings->transcript);

    struct problems *problems = &findings->problems;
    problems_join(problems, &findings->fail_list->problems);
    problems_join(problems, &findings->diff_list->problems);
    problems_join(problems, &findings->transcript->problems);
    struct memory_limit limit = {scope, "asserts, misses and size changes"};
    int result = read_logs(findings, &limit, err);
    if (result == 0)
        result = spmi_compiles_read(&findings->compiles, &findings->verdicts, &limit,
                                    findings->transcript, problems, err);
    if (result == 0)
        result = settle_verdicts(findings, err);
    if (result == 0)
        result = spmi_judge(findings, scope->run, err);
    if (result == 0)
        result = problems_check(problems, err);
    if (result == 0)
        env_report(scope->env, problems);
    *cost = cost_of(findings);
    return result;
}

static void release_findings(void *value)
{
    struct spmi_findings *findings = value;
    memo_put(findings->transcript);
    memo_put(findings->fail_list);
    memo_put(findings->diff_list);
    free(findings->verdicts.errors.items);
    free(findings->verdicts.misses.items);
    free(findings->verdicts.diffs.items);
    free(findings->asserted.items);
    free(findings->suspects.items);
    free(findings->failed.items);
    spmi_asserts_release(&findings->asserts);
    spmi_misses_release(&findings->misses);
    spmi_compiles_release(&findings->compiles);
    free(findings->fates);
    problems_release(&findings->problems);
}

const struct spmi_findings *spmi_findings_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct spmi_findings), build_findings,
                                          release_findings};
    return run_memo(scope, &type, err);
}
