#include "analysis/causes/findings.h"

#include "analysis/causes/gaps.h"
#include "analysis/causes/turns.h"
#include "analysis/causes/wording.h"

#include <stdlib.h>

/* Two estimates of lost time that are this close cannot be told apart. */
#define ALIKE 0.9

/* The scenarios. The functions that cause the most waiting have one each. */
enum {
    ALL_WORK,
    COMMUNICATION,
    TRACER,
    FIRST_FUNCTION
};

struct inquiry {
    struct causes *causes;
    const struct measured_run *run;
    struct scenario scenarios[MOST_SCENARIOS];
    size_t count;

    /* The functions that are worth a finding, the best first, and what they explain together. */
    const struct scenario *chosen[MOST_FUNCTIONS];
    size_t chosen_count;
    double explained;
};

static int add_functions(struct inquiry *inquiry, struct error *err)
{
    const struct causes *causes = inquiry->causes;
    const uint32_t names = strtab_count(&causes->trace->names);
    double *waiting = array_new(names + 1, sizeof *waiting); /* by name + 1 */
    if (!waiting)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < causes->costs.count; i++) {
        const struct site *site = &causes->sites.items[causes->costs.items[i].site];
        if (site->role == ROLE_WORK)
            waiting[(uint32_t)(site->function + 1)] += causes->costs.items[i].loss;
    }
    while (inquiry->count < MOST_SCENARIOS) {
        uint32_t most = 0;
        for (uint32_t i = 1; i <= names; i++)
            most = waiting[i] > waiting[most] ? i : most;
        if (waiting[most] <= 0)
            break;
        inquiry->scenarios[inquiry->count++] = (struct scenario){ROLE_WORK, 1, {most - 1}};
        waiting[most] = 0;
    }
    free(waiting);
    return 0;
}

static bool are_alike(double a, double b)
{
    return MIN(a, b) >= ALIKE * MAX(a, b);
}

/* Of two that would save as much, the better explanation is the one that asks for less change. */
static bool explains_better(const struct scenario *a, const struct scenario *b)
{
    return are_alike(a->lost, b->lost) ? a->total_excess < b->total_excess : a->lost > b->lost;
}

static void rank_functions(struct inquiry *inquiry)
{
    for (size_t s = FIRST_FUNCTION; s < inquiry->count; s++) {
        const struct scenario *scenario = &inquiry->scenarios[s];
        if (!loss_matters(inquiry->run, scenario->lost))
            continue;
        size_t at = inquiry->chosen_count++;
        for (; at && explains_better(scenario, inquiry->chosen[at - 1]); at--)
            inquiry->chosen[at] = inquiry->chosen[at - 1];
        inquiry->chosen[at] = scenario;
    }
    inquiry->explained = inquiry->chosen_count ? inquiry->chosen[0]->lost : 0;
}

/*
 * Where ranks run different code, all of a late rank's functions look like extra work. So a further
 * function is kept only if half of its saving remains once the better ones are mended. If it would
 * do just as well as the best instead, there is no telling which it is, and none is kept.
 */
static int drop_explained(struct inquiry *inquiry, struct error *err)
{
    const size_t count = inquiry->chosen_count;
    if (count < 2)
        return 0;
    struct scenario together[MOST_FUNCTIONS]; /* each has one function more */
    struct scenario so_far = {ROLE_WORK};
    for (size_t i = 0; i < count; i++) {
        so_far.functions[so_far.function_count++] = inquiry->chosen[i]->functions[0];
        together[i] = so_far;
    }
    const int status = savings_estimate(inquiry->causes, inquiry->run, together, count, err);
    const struct scenario *best = inquiry->chosen[0];
    bool is_tie = false;
    inquiry->chosen_count = 1;
    for (size_t i = 1; i < count; i++) {
        const struct scenario *other = inquiry->chosen[i];
        if (together[i].lost - together[i - 1].lost >= other->lost / 2)
            inquiry->chosen[inquiry->chosen_count++] = other;
        else
            is_tie |= are_alike(best->lost, other->lost) &&
                      are_alike(best->total_excess, other->total_excess);
    }
    inquiry->chosen_count = is_tie ? 0 : inquiry->chosen_count;
    inquiry->explained = is_tie ? 0 : together[count - 1].lost;
    scenarios_release(together, count);
    return status;
}

/*
 * A cause is named only if it has more waiting than could be hidden: in the calls that are in
 * doubt, or, if the trace may lack many waits, in all that looks like communication.
 */
static bool is_certain(const struct measured_run *run, const struct blame *blame)
{
    const double hidden =
        run->in_doubt + (run->basis == BASIS_UNKNOWN ? run->communication + run->polling : 0);
    return blame->ranks.count && blame->waiting > hidden;
}

/* All work together may come down to a function that has a finding of its own. */
static bool is_repeated(const struct inquiry *inquiry, const struct scenario *scenario,
                        const struct blame *blame)
{
    for (size_t i = 0; !scenario->function_count && i < inquiry->chosen_count; i++)
        if (blame->function != STRTAB_NONE && blame->function == inquiry->chosen[i]->functions[0])
            return true;
    return false;
}

static int judge_delay(const struct inquiry *inquiry, const struct scenario *scenario,
                       bool only_straggler, struct error *err)
{
    struct blame blame = {0};
    int status = blame_find(&blame, inquiry->causes, inquiry->run, scenario, err);
    if (status == 0 && blame.is_straggler && blame.ranks.count) {
        const int turns =
            ranks_take_turns(inquiry->causes, inquiry->run, scenario, &blame.ranks, err);
        blame.takes_turns = turns > 0;
        blame.is_straggler = turns == 0;
        status = MIN(turns, 0);
    }
    if (status == 0 && is_certain(inquiry->run, &blame) &&
        !is_repeated(inquiry, scenario, &blame) && (blame.is_straggler || !only_straggler))
        say_delay(inquiry->causes, inquiry->run, scenario, &blame);
    blame_release(&blame);
    return status;
}

/*
 * A slow machine is a little slower in every function. So all work together is a finding if the
 * chosen functions explain less than half of it, or if it is a straggler's and no one function
 * does.
 */
static int judge_work(const struct inquiry *inquiry, struct error *err)
{
    for (size_t i = 0; i < inquiry->chosen_count; i++)
        if (judge_delay(inquiry, inquiry->chosen[i], false, err) < 0)
            return error_code(err);
    const struct scenario *all = &inquiry->scenarios[ALL_WORK];
    const double best = inquiry->chosen_count ? inquiry->chosen[0]->lost : 0;
    return loss_matters(inquiry->run, all->lost) && best < all->lost / 2
               ? judge_delay(inquiry, all, inquiry->explained >= all->lost / 2, err)
               : 0;
}

/*
 * The loss is what all ranks spend alike, and what some spend beyond that while the others wait. If
 * the critical path allows much less, the ranks with less work spend the rest: they wait unseen.
 */
static void judge_communication(const struct inquiry *inquiry)
{
    const struct measured_run *run = inquiry->run;
    const struct scenario *scenario = &inquiry->scenarios[COMMUNICATION];
    const double all = run->communication + run->polling;
    if (run->basis == BASIS_UNKNOWN || all <= 0)
        return;
    const double alike = MAX(all - scenario->total_excess, 0) / (double)run->rank_count;
    const double lost = MIN(alike + scenario->lost, run->most_transfer);
    const double by_polling = lost * run->polling / all;
    if (loss_matters(run, by_polling))
        say_polling(inquiry->causes, run, by_polling);
    if (run->costliest_call != STRTAB_NONE && loss_matters(run, lost - by_polling))
        say_transfer(inquiry->causes, run, lost - by_polling);
    if (inquiry->causes->evidence.findings.count == 0 && loss_matters(run, alike - lost))
        say_unseen(inquiry->causes, run, alike - lost);
}

static int by_importance(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    const int order = finding_compare(a, b);
    return order ? order : strcmp(a->text, b->text);
}

static int inquire(struct inquiry *inquiry, struct error *err)
{
    struct causes *causes = inquiry->causes;
    if (add_functions(inquiry, err) < 0 ||
        savings_estimate(causes, inquiry->run, inquiry->scenarios, inquiry->count, err) < 0)
        return error_code(err);
    rank_functions(inquiry);
    if (drop_explained(inquiry, err) < 0 || judge_work(inquiry, err) < 0)
        return error_code(err);
    judge_communication(inquiry);
    if (loss_matters(inquiry->run, inquiry->scenarios[TRACER].lost))
        say_tracer(causes, inquiry->run, inquiry->scenarios[TRACER].lost);
    array_sort(causes->evidence.findings.items, causes->evidence.findings.count,
               sizeof(struct finding), by_importance);
    return 0;
}

static void say_no_cause(struct causes *causes, const struct measured_run *run)
{
    if (run->doubt)
        say_unknown(causes, run);
    else if (run->in_doubt > 0 && loss_matters(run, run->in_doubt / (double)run->rank_count))
        say_in_doubt(causes, run);
    else
        say_none(causes, run);
}

int findings_add(struct causes *causes, const struct measured_run *run, struct error *err)
{
    struct inquiry inquiry = {causes,
                              run,
                              {[ALL_WORK] = {ROLE_WORK},
                               [COMMUNICATION] = {ROLE_COMMUNICATION},
                               [TRACER] = {ROLE_TRACER}},
                              FIRST_FUNCTION};
    const int status = run->runtime > 0 ? inquire(&inquiry, err) : 0;
    scenarios_release(inquiry.scenarios, inquiry.count);
    if (status < 0)
        return status;
    if (causes->evidence.findings.count == 0)
        say_no_cause(causes, run);
    say_late_end(causes, run);
    say_gaps(causes, run);
    return evidence_check(&causes->evidence, err);
}

static const char *copy_text(struct evidence *out, const char *text)
{
    return text ? evidence_printf(out, "%s", text) : NULL;
}

void findings_copy(const struct causes *causes, double whole, struct evidence *out)
{
    const bool has_failed = out->findings.count && finding_stops_job(out->findings.items);
    for (size_t i = 0; i < causes->evidence.findings.count; i++) {
        const struct finding *own = &causes->evidence.findings.items[i];
        if (has_failed && !(own->ranks.count && own->lost_s * 1e9 >= whole * LEAST_LOSS))
            continue;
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
