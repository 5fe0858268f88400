/*
 * Each worker is some time ahead of where it was recorded. A delayer gains its extra work. A waiter
 * gains its wait, but gets no further ahead than those it waits for.
 */
#include "analysis/causes/savings.h"

#include "analysis/causes/delay_log.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_RECENT_GAINS = 8
};

/* Several waiters see the same extra work, and a worker must gain it only once. */
struct progress {
    double ahead[MOST_SCENARIOS];
    struct gain {
        int64_t time;
        double ns[MOST_SCENARIOS];
    } recent[MOST_RECENT_GAINS];
    unsigned latest;
};

/* One member's wait at the current point. */
struct waiter {
    uint32_t worker;
    int64_t from;                   /* where the delayer's interval with it began */
    double ns;                      /* that it waited */
    double extra[MOST_SCENARIOS];   /* the delayer's work beyond its own */
    double through[MOST_SCENARIOS]; /* the part of the wait that this explains */
};

struct replay {
    const struct sites *sites;
    struct scenario *scenarios;
    size_t count;
    struct progress *workers;
    double (*waited)[MOST_SCENARIOS]; /* by call path */
    ARRAY(struct waiter) waiters;
};

/* The part of `extra`, which the worker did since `from`, that it has not gained yet. */
static double not_gained(const struct progress *progress, size_t s, double extra, int64_t from)
{
    for (size_t i = 0; i < MOST_RECENT_GAINS && extra > 0; i++)
        extra -= progress->recent[i].time > from ? progress->recent[i].ns[s] : 0;
    return MAX(extra, 0);
}

static void gain(struct replay *replay, uint32_t worker, size_t s, double extra,
                 const struct delay *point)
{
    const int64_t until = point->until;
    struct progress *progress = &replay->workers[worker];
    if (extra <= 0)
        return;
    if (progress->recent[progress->latest].time != until) {
        progress->latest = (progress->latest + 1) % MOST_RECENT_GAINS;
        progress->recent[progress->latest] = (struct gain){until};
    }
    progress->recent[progress->latest].ns[s] += extra;
    progress->ahead[s] += extra;
    if (point->expected)
        return;
    struct scenario *scenario = &replay->scenarios[s];
    scenario->total_excess += extra;
    scenario->excess[worker].all += extra;
    scenario->excess[worker].in_groups += point->kind == SYNC_GROUP ? extra : 0;
}

/* What the delayer has still to gain for this waiter's sake. It never gains more than the wait. */
static double still_due(const struct replay *replay, size_t s, const struct waiter *waiter,
                        const struct progress *delayer)
{
    const double gone = MAX(delayer->ahead[s] - replay->workers[waiter->worker].ahead[s], 0);
    return fmin(fmin(waiter->through[s], MAX(waiter->ns - gone, 0)),
                not_gained(delayer, s, waiter->extra[s], waiter->from));
}

/*
 * How much slower the delayer was than the others, beyond what it has gained. Those
 * that were as slow count for little, unless they are most: of waits 0, 6 and 6 it is 6, and of 0,
 * 0 and 6 it is 3.
 */
static double typical_delay(const struct replay *replay, size_t s, const struct progress *delayer)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < replay->waiters.count; i++) {
        const struct waiter *waiter = &replay->waiters.items[i];
        const double through = still_due(replay, s, waiter, delayer);
        sum += through;
        squares += through * through;
    }
    const size_t half = (replay->waiters.count + 1) / 2;
    return sum > 0 ? MIN(squares / sum, sum / (double)half) : 0;
}

/*
 * In a group, those that were nearly as slow as the last are made no slower too, unless they are
 * ahead already.
 */
static void gain_with_last(struct replay *replay, const struct delay *last, size_t s)
{
    const struct waiter *const waiters = replay->waiters.items;
    const struct waiter *const end = waiters + replay->waiters.count;
    const bool by_function = replay->scenarios[s].function_count;
    const double delayer_ahead = replay->workers[last->delayer].ahead[s];
    int64_t from = 0;
    double most_lead = 0;
    for (const struct waiter *waiter = waiters; waiter < end; waiter++) {
        from = MAX(from, waiter->from);
        most_lead = MAX(most_lead, by_function ? waiter->extra[s] : waiter->through[s]);
    }
    for (const struct waiter *waiter = waiters; waiter < end; waiter++) {
        const struct progress *progress = &replay->workers[waiter->worker];
        const double lead = by_function ? waiter->extra[s] : waiter->through[s];
        const double behind = delayer_ahead - lead - progress->ahead[s];
        gain(replay, waiter->worker, s,
             fmin(not_gained(progress, s, most_lead - lead, from), behind), last);
    }
}

static void replay_point(struct replay *replay, const struct delay *last, size_t s)
{
    const struct waiter *const waiters = replay->waiters.items;
    const struct waiter *const end = waiters + replay->waiters.count;
    struct progress *const workers = replay->workers;
    if (last->kind == SYNC_TEAM) {
        for (const struct waiter *waiter = waiters; waiter < end; waiter++)
            workers[waiter->worker].ahead[s] = workers[last->opener].ahead[s];
        workers[last->delayer].ahead[s] = workers[last->opener].ahead[s];
    }
    gain(replay, last->delayer, s, typical_delay(replay, s, &workers[last->delayer]), last);
    if (end - waiters > 1)
        gain_with_last(replay, last, s);
    double ahead = workers[last->delayer].ahead[s];
    for (const struct waiter *waiter = waiters; waiter < end; waiter++)
        ahead = MIN(ahead, workers[waiter->worker].ahead[s] + waiter->ns);
    for (const struct waiter *waiter = waiters; waiter < end; waiter++)
        workers[waiter->worker].ahead[s] = ahead;
    if (last->kind == SYNC_GROUP || last->kind == SYNC_TEAM)
        workers[last->delayer].ahead[s] = ahead;
}

static int take_delay(void *arg, const struct delay *delay, const struct delay_part *parts,
                      struct error *err)
{
    struct replay *replay = arg;
    struct waiter waiter = {delay->waiter, delay->from, (double)delay->ns};
    const double by_work = MIN(delay->total, (double)delay->ns) * delay_work_share(delay);
    for (size_t s = 0; s < replay->count; s++) {
        for (const struct delay_part *part = parts; part < parts + delay->part_count; part++)
            if (scenario_has(&replay->scenarios[s], &replay->sites->items[part->site]))
                waiter.extra[s] += part->ns;
        waiter.through[s] = MIN(waiter.extra[s], by_work);
        replay->waited[delay->path][s] += waiter.through[s];
    }
    if (!ARRAY_PUSH(&replay->waiters, waiter))
        return FAIL_MEMORY(err);
    if (delay->ends_point) {
        for (size_t s = 0; s < replay->count; s++)
            replay_point(replay, delay, s);
        replay->waiters.count = 0;
    }
    return 0;
}

/*
 * For the run to end sooner, at least half of the other ranks must have been idle that long. An
 * unfinished one has no last rank yet, so there it is how far the ranks would be ahead on average.
 */
static void conclude(const struct replay *replay, const struct causes *causes,
                     const struct measured_run *run, size_t s)
{
    struct scenario *scenario = &replay->scenarios[s];
    double end = 0, sooner_end = 0, idle = 0, mean_ahead = 0;
    for (const struct measured_rank *rank = run->ranks; rank < run->ranks + run->rank_count;
         rank++) {
        end = MAX(end, (double)rank->to);
        sooner_end = MAX(sooner_end, (double)rank->to - replay->workers[rank->worker].ahead[s]);
        mean_ahead += replay->workers[rank->worker].ahead[s] / (double)run->rank_count;
    }
    if (run->unfinished)
        sooner_end = MIN(sooner_end, end - mean_ahead);
    for (size_t r = 0; r < run->rank_count; r++)
        idle += end - (double)run->ranks[r].to;
    for (size_t i = 0; i < causes->costs.count; i++) {
        const struct cause *cause = &causes->costs.items[i];
        if (causes->sites.items[cause->site].role == scenario->role)
            idle += cause->loss;
    }
    const size_t half = MAX(run->rank_count / 2, 1);
    scenario->lost = fmin(fmin(end - sooner_end, idle / (double)half), run->runtime);
    for (uint32_t path = 0; path < causes->sites.count; path++)
        if (replay->waited[path][s] > replay->waited[scenario->wait_path][s])
            scenario->wait_path = path;
}

int savings_estimate(const struct causes *causes, const struct measured_run *run,
                     struct scenario *scenarios, size_t count, struct error *err)
{
    assert(count <= MOST_SCENARIOS);
    const size_t workers = causes->trace->worker_count;
    struct replay replay = {&causes->sites, scenarios, count,
                            array_new(workers, sizeof *replay.workers),
                            array_new(causes->sites.count, sizeof *replay.waited)};
    bool ready = replay.workers && replay.waited;
    for (size_t s = 0; s < count; s++) {
        scenarios[s].excess = array_new(workers, sizeof *scenarios[s].excess);
        ready = ready && scenarios[s].excess;
    }
    const int status =
        ready ? delay_log_forwards(&causes->delays, take_delay, &replay, err) : FAIL_MEMORY(err);
    for (size_t s = 0; ready && status == 0 && s < count; s++)
        conclude(&replay, causes, run, s);
    free(replay.workers);
    free(replay.waited);
    free(replay.waiters.items);
    return status;
}

void scenarios_release(struct scenario *scenarios, size_t count)
{
    for (size_t s = 0; s < count; s++)
        free(scenarios[s].excess);
}
