/* Hands what the walk has measured to the search for causes. */
#include "analysis/efficiency/assessment.h"

#include <stdlib.h>

static void measure_communication(const struct assessment *a, struct measured_run *run)
{
    const struct walk *walk = a->walk;
    const int64_t *const times = walk->call_times;
    run->costliest_call = run->costliest_poll = STRTAB_NONE;
    for (uint32_t name = 0; name < strtab_count(&walk->trace->names); name++) {
        if (times[name] <= 0)
            continue;
        const bool polls = call_polls(trace_call(walk->trace, name).kind);
        uint32_t *costliest = polls ? &run->costliest_poll : &run->costliest_call;
        *(polls ? &run->polling : &run->communication) += (double)times[name];
        if (*costliest == STRTAB_NONE || times[name] > times[*costliest])
            *costliest = name;
    }
    run->in_doubt =
        a->hides_waits ? run->runtime * (double)walk->rank_count : (double)walk->stats.doubt;
    const struct pop_value path = a->values[CRITICAL_PATH];
    run->most_transfer = run->runtime - (path.basis == BASIS_UNKNOWN ? 0 : path.value);
}

static const char *first_doubt(const struct efficiency *result)
{
    for (size_t i = 0; i < result->caveats.count; i++)
        if (result->caveats.items[i].basis == BASIS_UNKNOWN)
            return result->caveats.items[i].text;
    return NULL;
}

static int find_causes(const struct assessment *a, struct error *err)
{
    const struct walk *walk = a->walk;
    struct efficiency *result = a->result;
    struct measured_rank *ranks = array_new(walk->rank_count, sizeof *ranks);
    if (!ranks)
        return FAIL_MEMORY(err);
    for (size_t r = 0; r < walk->rank_count; r++) {
        const struct rank *rank = &walk->ranks[r];
        ranks[r] = (struct measured_rank){rank->threads[0].worker, rank->from, rank->to,
                                          rank->threads[0].useful};
    }
    struct measured_run run = {
        .timeline = result->timeline,
        .syncs = walk->syncs,
        .ranks = ranks,
        .rank_count = walk->rank_count,
        .runtime = a->values[RUNTIME].value,
        .basis = MAX(a->values[CRITICAL_PATH].basis, a->values[RUNTIME].basis),
        .doubt = first_doubt(result),
        .partial = walk->stats.missing_ranks || walk->stats.absent_peers ||
                   walk->timeline->worker_count < walk->trace->worker_count,
        .unfinished = walk->stats.cut_short || (result->unfinished && !walk->stats.missing_ranks),
        .has_teams = a->has_openmp};
    measure_communication(a, &run);
    result->causes = &result->own_causes;
    const int status = causes_find(&result->own_causes, &run, err);
    free(ranks);
    return status;
}

static int borrow_causes(struct efficiency *result, struct error *err)
{
    struct selection selection = result->timeline->selection;
    selection.given |= SELECT_CLOCK;
    struct scope scope = result->timeline->scope;
    scope.selection = &selection;
    result->aligned = efficiency_get(&scope, result->timeline->trace, err);
    result->causes = result->aligned ? result->aligned->causes : NULL;
    return result->aligned ? 0 : error_code(err);
}

static bool needs_alignment(const struct walk *walk)
{
    return !(walk->timeline->selection.given & SELECT_CLOCK) &&
           (walk->stats.marks_apart || walk->stats.worst_clock_violation > 0);
}

int assess_causes(const struct assessment *a, struct error *err)
{
    return needs_alignment(a->walk) ? borrow_causes(a->result, err) : find_causes(a, err);
}
