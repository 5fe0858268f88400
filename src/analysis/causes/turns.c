#include "analysis/causes/turns.h"

#include "analysis/causes/work_log.h"

#include <math.h>

enum {
    MOST_COMPARED = 3 /* ranks, with the one in question */
};

struct comparison {
    const struct sites *sites;
    const struct scenario *scenario;
    struct work_log *log;
    const struct measured_rank *ranks[MOST_COMPARED];
    double times[MOST_COMPARED];
    size_t count;
};

/* Half of what would be worth a finding is taken for noise. */
static bool is_noise(const struct measured_run *run, double difference)
{
    return !loss_matters(run, 2 * fabs(difference));
}

bool work_is_even(const struct measured_run *run)
{
    int64_t least = INT64_MAX, most = 0;
    for (size_t r = 0; r < run->rank_count; r++) {
        least = MIN(least, run->ranks[r].useful);
        most = MAX(most, run->ranks[r].useful);
    }
    return run->rank_count > 1 && is_noise(run, (double)(most - least));
}

static int sum_times(void *arg, struct error *err)
{
    struct comparison *comparison = arg;
    struct work work = {0};
    int status = 0;
    for (size_t r = 0; status == 0 && r < comparison->count; r++) {
        const struct measured_rank *rank = comparison->ranks[r];
        int64_t from = rank->from;
        status = work_log_sum(comparison->log, rank->worker, &from, rank->to, &work, err);
        for (size_t i = 0; status == 0 && i < work.used.count; i++) {
            const uint32_t site = work.used.items[i];
            if (scenario_has(comparison->scenario, &comparison->sites->items[site]))
                comparison->times[r] += (double)work.by_site.items[site].ns;
        }
    }
    work_release(&work);
    return status;
}

static void choose_ranks(struct comparison *comparison, const struct measured_run *run,
                         const struct ranges *ranks)
{
    const struct trace_worker *workers = run->timeline->trace->workers;
    size_t at;
    BISECT(at, run->rank_count, workers[run->ranks[at].worker].id.rank < ranks->items[0].first);
    comparison->ranks[comparison->count++] = &run->ranks[at];
    for (size_t r = run->rank_count; r-- > 0 && comparison->count < MOST_COMPARED;)
        if (!ranges_contain(ranks, workers[run->ranks[r].worker].id.rank))
            comparison->ranks[comparison->count++] = &run->ranks[r];
}

int ranks_take_turns(struct causes *causes, const struct measured_run *run,
                     const struct scenario *scenario, const struct ranges *ranks, struct error *err)
{
    struct comparison comparison = {&causes->sites, scenario};
    choose_ranks(&comparison, run, ranks);
    /* The ranks' first threads say nothing of waiting within a team. */
    if (comparison.count < 2 || run->has_teams ||
        (double)(comparison.ranks[0]->useful - comparison.ranks[1]->useful) > scenario->lost / 2)
        return 0;
    struct read_ahead *ahead = read_ahead_new(err);
    comparison.log = ahead ? work_log_new(run->timeline, ahead, &causes->sites, err) : NULL;
    const int status = comparison.log ? read_ahead_run(ahead, run->timeline->scope.env->cpus,
                                                       sum_times, &comparison, err)
                                      : error_code(err);
    work_log_free(comparison.log);
    read_ahead_free(ahead);
    for (size_t r = 1; status == 0 && r < comparison.count; r++)
        if (!is_noise(run, comparison.times[0] - comparison.times[r]))
            return 0;
    return status < 0 ? status : 1;
}
