#include "analysis/causes/findings.h"

#include "analysis/causes/wording.h"

#include <stdlib.h>

/* The scenarios. The functions that cause the most waiting have one each. */
enum {
    ALL_WORK,
    COMMUNICATION,
    TRACER,
    FIRST_FUNCTION
};

/* Returns how many scenarios there are then. `waiting` is by name + 1, and zeroed. */
static size_t add_functions(const struct causes *causes, double *waiting,
                            struct scenario *scenarios)
{
    for (size_t i = 0; i < causes->costs.count; i++) {
        const struct cause *cause = &causes->costs.items[i];
        const struct site *site = &causes->sites.items[cause->site];
        if (site->role == ROLE_WORK)
            waiting[(uint32_t)(site->function + 1)] += cause->short_term + cause->long_term;
    }
    size_t count = FIRST_FUNCTION;
    for (; count < MOST_SCENARIOS; count++) {
        uint32_t most = 0;
        for (uint32_t i = 1; i <= strtab_count(&causes->trace->names); i++)
            most = waiting[i] > waiting[most] ? i : most;
        if (waiting[most] <= 0)
            break;
        scenarios[count] = (struct scenario){ROLE_WORK, .function = most - 1};
        waiting[most] = 0;
    }
    return count;
}

static bool matters(const struct measured_run *run, double lost)
{
    return lost >= run->runtime * LEAST_LOSS;
}

/*
 * Waits that the trace does not show look like communication. If there are such, a cause is named
 * only where it has more waiting than all of that could hide.
 */
static void judge_delay(struct causes *causes, const struct measured_run *run,
                        const struct scenario *scenario)
{
    if (!matters(run, scenario->lost))
        return;
    struct blame blame = {0};
    if (!blame_find(&blame, causes, run, scenario))
        causes->evidence.failed = true;
    else if (run->basis != BASIS_UNKNOWN || blame.waiting > run->communication)
        say_delay(causes, run, scenario, &blame);
    blame_release(&blame);
}

/* What all ranks spend alike, and what some spend beyond that while the others wait. */
static double transfer_loss(const struct causes *causes, const struct measured_run *run,
                            const struct scenario *scenario)
{
    double alike = run->communication;
    for (size_t worker = 0; worker < causes->trace->worker_count; worker++)
        alike -= scenario->excess[worker];
    return MIN(MAX(alike, 0) / (double)run->rank_count + scenario->lost, run->most_transfer);
}

static int most_lost_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->lost_s != b->lost_s ? COMPARE(b->lost_s, a->lost_s) : strcmp(a->text, b->text);
}

static void judge(struct causes *causes, const struct measured_run *run,
                  const struct scenario *scenarios, size_t count)
{
    struct evidence *evidence = &causes->evidence;
    for (size_t s = FIRST_FUNCTION; s < count; s++)
        judge_delay(causes, run, &scenarios[s]);
    /* A slow machine is a little slower in every function. */
    if (evidence->findings.count == 0)
        judge_delay(causes, run, &scenarios[ALL_WORK]);
    const double transfer = transfer_loss(causes, run, &scenarios[COMMUNICATION]);
    if (run->basis != BASIS_UNKNOWN && run->costliest_call != STRTAB_NONE && matters(run, transfer))
        say_transfer(causes, run, transfer);
    if (matters(run, scenarios[TRACER].lost))
        say_tracer(causes, run, scenarios[TRACER].lost);
    array_sort(evidence->findings.items, evidence->findings.count, sizeof(struct finding),
               most_lost_first);
}

static int estimate_and_judge(struct causes *causes, const struct measured_run *run,
                              struct error *err)
{
    struct scenario scenarios[MOST_SCENARIOS] = {[ALL_WORK] = {ROLE_WORK, true},
                                                 [COMMUNICATION] = {ROLE_COMMUNICATION, true},
                                                 [TRACER] = {ROLE_TRACER, true}};
    double *waiting = array_new(strtab_count(&causes->trace->names) + 1, sizeof *waiting);
    if (!waiting)
        return FAIL_MEMORY(err);
    const size_t count = add_functions(causes, waiting, scenarios);
    free(waiting);
    const int status = savings_estimate(causes, run, scenarios, count, err);
    if (status == 0)
        judge(causes, run, scenarios, count);
    for (size_t s = 0; s < count; s++)
        free(scenarios[s].excess);
    return status;
}

int findings_add(struct causes *causes, const struct measured_run *run, struct error *err)
{
    if (run->runtime > 0 && estimate_and_judge(causes, run, err) < 0)
        return error_code(err);
    if (causes->evidence.findings.count == 0)
        (run->doubt ? say_unknown : say_none)(causes, run);
    return evidence_check(&causes->evidence, err);
}

static const char *copy_text(struct evidence *out, const char *text)
{
    return text ? evidence_printf(out, "%s", text) : NULL;
}

void findings_copy(const struct causes *causes, struct evidence *out)
{
    for (size_t i = 0; i < causes->evidence.findings.count; i++) {
        const struct finding *own = &causes->evidence.findings.items[i];
        struct finding *copy = evidence_add(out, own->kind, own->basis);
        if (!copy)
            return;
        *copy = *own;
        copy->ranks = (struct ranges){0};
        out->failed |= !ranges_join(&copy->ranks, &own->ranks);
        copy->function = copy_text(out, own->function);
        copy->text = copy_text(out, own->text);
        copy->details = copy_text(out, own->details);
        for (size_t k = 0; k < MOST_FINDING_PATHS; k++)
            copy->paths[k] = copy_text(out, own->paths[k]);
    }
}
