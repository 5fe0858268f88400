/*
 * The steps that cost most, and together two thirds of all, show what the cause is like. Any step
 * that costs half as much as the least of them counts, so noise does not, and one spike hides none.
 */
#include "analysis/causes/onset.h"

#include <stdlib.h>

struct step_loss {
    int64_t number;
    double loss;
};

struct tally {
    const struct causes *causes;
    const struct timeline *timeline;
    const struct scenario *scenario;
    const struct ranges *ranks;
    struct map rows; /* from a step's number to an index + 1 */
    ARRAY(struct step_loss) steps;
    double total;
};

static int add_charge(void *arg, const struct charge *charge, struct error *err)
{
    struct tally *tally = arg;
    if (!scenario_has(tally->scenario, &tally->causes->sites.items[charge->site]) ||
        !ranges_contain(tally->ranks, tally->causes->trace->workers[charge->worker].id.rank))
        return 0;
    const struct step *step = timeline_step_at(tally->timeline, charge->worker, charge->at);
    if (!step)
        return 0;
    uint64_t *row = map_put(&tally->rows, (uint64_t)step->number);
    if (!row || (!*row && !ARRAY_PUSH(&tally->steps, (struct step_loss){step->number})))
        return FAIL_MEMORY(err);
    *row = *row ? *row : tally->steps.count;
    tally->steps.items[*row - 1].loss += charge->loss;
    tally->total += charge->loss;
    return 0;
}

static int largest_first(const void *left, const void *right)
{
    return COMPARE(((const struct step_loss *)right)->loss, ((const struct step_loss *)left)->loss);
}

static size_t steps_from(const struct tally *tally, int64_t number)
{
    size_t count, later = 0;
    const struct step *steps =
        trace_steps_of(tally->causes->trace, tally->ranks->items[0].first, &count);
    for (size_t i = 0; i < count; i++)
        later += steps[i].number >= number;
    return later;
}

static void conclude(struct onset *onset, struct tally *tally)
{
    struct step_loss *const steps = tally->steps.items;
    array_sort(steps, tally->steps.count, sizeof *steps, largest_first);
    size_t least = 0;
    for (double sum = steps[0].loss; least + 1 < tally->steps.count && sum < MOST * tally->total;)
        sum += steps[++least].loss;
    onset->step = steps[0].number;
    while (onset->count < tally->steps.count && steps[onset->count].loss >= steps[least].loss / 2) {
        onset->step = MIN(onset->step, steps[onset->count].number);
        onset->count++;
    }
    onset->is_first = steps_from(tally, onset->step) == steps_from(tally, INT64_MIN);
    onset->lasts = (double)onset->count >= MOST * (double)steps_from(tally, onset->step);
}

int onset_find(struct onset *onset, const struct causes *causes, const struct measured_run *run,
               const struct scenario *scenario, const struct ranges *ranks, struct error *err)
{
    *onset = (struct onset){NO_NUMBER};
    if (causes->trace->steps.count == 0)
        return 0;
    struct tally tally = {causes, run->timeline, scenario, ranks};
    const int status = causes_visit(causes, add_charge, &tally, err);
    if (status == 0 && tally.total > 0)
        conclude(onset, &tally);
    map_release(&tally.rows);
    free(tally.steps.items);
    return status;
}
