#include "analysis/hangs/trace/culprits.h"

#include "analysis/hangs/places.h"

struct judging {
    const struct stops *stops;
    const struct stop_waits *waits;
    struct culprits *out;
    size_t counts[STOP_FINISHED + 1];
    size_t unsure;       /* the ranks of which it is not certain whom they wait for */
    uint64_t collective; /* the first that a rank is in, if all join in each; else 0 */
    bool failed;
};

typedef bool rank_test(const struct judging *judging, size_t index);

static size_t count_of(const struct judging *judging, rank_test *test)
{
    size_t count = 0;
    for (size_t i = 0; i < judging->stops->count; i++)
        count += test(judging, i);
    return count;
}

/* Names the ranks that pass the test, and returns `fault`; or FAULT_NONE if there are none. */
static enum fault name(struct judging *judging, rank_test *test, enum fault fault)
{
    for (size_t i = 0; i < judging->stops->count; i++) {
        const uint32_t rank = judging->stops->items[i].rank;
        if (test(judging, i))
            judging->failed |= !ranges_add(&judging->out->ranks, rank, rank);
    }
    return judging->out->ranks.count ? fault : FAULT_NONE;
}

static bool is_in_cycle(const struct judging *judging, size_t index)
{
    return judging->waits->graph.in_cycle[index];
}

static bool is_unsure(const struct judging *judging, size_t index)
{
    const enum certainty waits = judging->waits->ranks[index].waits;
    return waits != NOT_AWAITED && waits != SURELY_AWAITED;
}

static bool is_unsure_in_cycle(const struct judging *judging, size_t index)
{
    return is_in_cycle(judging, index) && is_unsure(judging, index);
}

static bool is_in_collective(const struct judging *judging, size_t index)
{
    return judging->stops->items[index].state == STOP_COLLECTIVE;
}

static bool is_in_cycle_by_any_group(const struct judging *judging, size_t index)
{
    return is_in_cycle(judging, index) && is_in_collective(judging, index) &&
           judging->waits->ranks[index].waits == PERHAPS_AWAITED;
}

static bool is_busy(const struct judging *judging, size_t index)
{
    return judging->stops->items[index].state == STOP_BUSY;
}

static bool is_surely_missed(const struct judging *judging, size_t index)
{
    return is_busy(judging, index) && judging->waits->ranks[index].awaited == SURELY_AWAITED;
}

static bool is_probably_missed(const struct judging *judging, size_t index)
{
    return is_busy(judging, index) && judging->waits->ranks[index].awaited >= PROBABLY_AWAITED;
}

static bool is_gone(const struct judging *judging, size_t index)
{
    return judging->stops->items[index].state >= STOP_FINALIZING &&
           judging->waits->ranks[index].awaited >= PROBABLY_AWAITED;
}

static bool waits_for_anybody(const struct judging *judging, size_t index)
{
    return judging->stops->items[index].state == STOP_MESSAGE &&
           judging->waits->ranks[index].waits == PERHAPS_AWAITED;
}

/* True if the cycle's ranks are all in collectives that follow the same all-to-all one. */
static bool is_mismatch(const struct judging *judging)
{
    const struct stop *first = NULL;
    for (size_t i = 0; i < judging->stops->count; i++) {
        const struct stop *stop = &judging->stops->items[i];
        if (!is_in_cycle(judging, i))
            continue;
        first = first ? first : stop;
        if (stop->state != STOP_COLLECTIVE || stop->barriers != first->barriers ||
            (stop->communicator && first->communicator &&
             stop->communicator != first->communicator))
            return false;
    }
    return true;
}

/* Of the ranks that pass the test, by the collective that each is in or has just passed. */
static enum fault name_minority(struct judging *judging, rank_test *test)
{
    struct places calls = {0};
    size_t all = 0;
    for (size_t i = 0; i < judging->stops->count; i++) {
        const struct stop *stop = &judging->stops->items[i];
        if (!test(judging, i))
            continue;
        const uint32_t call =
            has_passed(stop, judging->collective) ? stop->last_collective : stop->call;
        judging->failed |= !places_add(&calls, call, (struct worker){stop->rank, NO_THREAD}, i);
        all++;
    }
    places_sort(&calls);
    for (size_t i = 0; i + 1 < calls.count && 2 * calls.items[calls.count - 1].count > all; i++)
        judging->failed |= !ranges_join(&judging->out->ranks, &calls.items[i].ranks);
    const enum fault fault = calls.count > 1 ? FAULT_MISMATCH : FAULT_NONE;
    places_release(&calls);
    return fault;
}

static enum fault judge_cycle(struct judging *judging)
{
    if (!count_of(judging, is_in_cycle))
        return FAULT_NONE;
    if (is_mismatch(judging))
        return name_minority(judging, is_in_cycle);
    return count_of(judging, is_in_cycle_by_any_group) ? FAULT_UNCLEAR
                                                       : name(judging, is_in_cycle, FAULT_CYCLE);
}

static enum fault judge_sure_cycle(struct judging *judging)
{
    return count_of(judging, is_unsure_in_cycle) ? FAULT_NONE : judge_cycle(judging);
}

static enum fault judge_sure_absence(struct judging *judging)
{
    return name(judging, is_surely_missed, FAULT_ABSENT);
}

/*
 * While any rank is busy, an inferred wait may be one for that rank. If most are, this is how a
 * healthy job looks, such as one whose master waits for its workers.
 */
static enum fault judge_absence(struct judging *judging)
{
    const size_t busy = judging->counts[STOP_BUSY];
    if (!busy)
        return FAULT_NONE;
    judging->out->guessed = judging->unsure;
    if (2 * busy > judging->stops->count)
        return FAULT_UNCLEAR;
    return name(judging, count_of(judging, is_probably_missed) ? is_probably_missed : is_busy,
                FAULT_ABSENT);
}

/*
 * Of several ranks without a trace, one may wait for another. And where some have gone on to
 * finalize while they are waited for, a missing trace explains nothing.
 */
static enum fault judge_unrecorded(struct judging *judging)
{
    const struct ranges *unrecorded = &judging->stops->unrecorded;
    if (!unrecorded->count || count_of(judging, is_gone))
        return FAULT_NONE;
    const bool is_missed = judging->waits->missed.count || !count_of(judging, is_in_cycle);
    if (ranges_size(unrecorded) > 1 || !is_missed)
        return FAULT_UNCLEAR;
    judging->failed |= !ranges_join(&judging->out->ranks, unrecorded);
    return FAULT_UNRECORDED;
}

static bool has_called_first_open(const struct judging *judging, size_t index)
{
    const struct stop *stop = &judging->stops->items[index];
    return has_passed(stop, judging->collective) ||
           (is_in_collective(judging, index) && stop->collectives + 1 == judging->collective);
}

/* One side may get through a mismatch, as a barrier does that meets the one that TAU adds. */
static enum fault judge_passed_mismatch(struct judging *judging)
{
    return count_of(judging, has_called_first_open) == judging->stops->count
               ? name_minority(judging, has_called_first_open)
               : FAULT_NONE;
}

static enum fault judge_likely_cycle(struct judging *judging)
{
    judging->out->guessed = judging->unsure;
    return judge_cycle(judging);
}

/* If most ranks finalize while the rest are in a collective, that collective is the odd call. */
static enum fault judge_finalizing(struct judging *judging)
{
    const size_t gone = count_of(judging, is_gone);
    if (2 * gone > judging->stops->count && !judging->counts[STOP_MESSAGE])
        return name(judging, is_in_collective, FAULT_MISMATCH);
    return 2 * gone > judging->stops->count ? FAULT_NONE : name(judging, is_gone, FAULT_GONE);
}

static enum fault judge_unanswered(struct judging *judging)
{
    return count_of(judging, waits_for_anybody) == 1
               ? name(judging, waits_for_anybody, FAULT_UNANSWERED)
               : FAULT_UNCLEAR;
}

static uint64_t first_open_collective(const struct stops *stops)
{
    uint64_t first = UINT64_MAX;
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++)
        if (stop->state == STOP_COLLECTIVE &&
            trace_call(stops->timeline->trace, stop->call).kind != CALL_INIT)
            first = MIN(first, stop->collectives + 1);
    return stops->all_join && first != UINT64_MAX ? first : 0;
}

bool culprits_find(struct culprits *out, const struct stops *stops, const struct stop_waits *waits)
{
    /* From the surest explanation to the weakest. The first that applies counts. */
    static enum fault (*const rules[])(struct judging *) = {
        judge_sure_cycle, judge_sure_absence, judge_absence,    judge_passed_mismatch,
        judge_unrecorded, judge_likely_cycle, judge_finalizing, judge_unanswered};
    *out = (struct culprits){0};
    struct judging judging = {stops, waits, out, .collective = first_open_collective(stops)};
    for (size_t i = 0; i < stops->count; i++)
        judging.counts[stops->items[i].state]++;
    judging.unsure = count_of(&judging, is_unsure);
    for (size_t i = 0; out->fault == FAULT_NONE && i < COUNT_OF(rules); i++)
        out->fault = rules[i](&judging);
    if (out->fault != FAULT_CYCLE && out->fault < FAULT_UNANSWERED)
        out->collective = judging.collective;
    return !judging.failed;
}
