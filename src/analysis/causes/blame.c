#include "analysis/causes/blame.h"

#include <stdlib.h>

/* A cause has "most" of the waiting if it has twice as much as all others together. */
#define MOST (2.0 / 3)

struct rank_share {
    uint32_t rank;
    double waiting, excess;
};

static uint32_t rank_of(const struct causes *causes, size_t worker)
{
    return causes->trace->workers[worker].id.rank;
}

static struct rank_share *share_of(struct rank_share *shares, size_t count, uint32_t rank)
{
    size_t at;
    BISECT(at, count, shares[at].rank < rank);
    return &shares[at];
}

static int largest_first(const void *left, const void *right)
{
    const struct rank_share *a = left, *b = right;
    return a->waiting != b->waiting ? COMPARE(b->waiting, a->waiting) : COMPARE(a->rank, b->rank);
}

static int by_rank(const void *left, const void *right)
{
    return COMPARE(((const struct rank_share *)left)->rank,
                   ((const struct rank_share *)right)->rank);
}

/* Returns the waiting of all. */
static double share_out(struct rank_share *shares, const struct causes *causes,
                        const struct measured_run *run, const struct scenario *scenario)
{
    for (size_t r = 0; r < run->rank_count; r++)
        shares[r].rank = rank_of(causes, run->ranks[r].worker);
    for (size_t i = 0; i < run->timeline->worker_count; i++) {
        const size_t worker = run->timeline->workers[i];
        struct rank_share *share = share_of(shares, run->rank_count, rank_of(causes, worker));
        share->excess = MAX(share->excess, scenario->excess[worker]);
    }
    double total = 0;
    for (size_t i = 0; i < causes->costs.count; i++) {
        const struct cause *cause = &causes->costs.items[i];
        if (!scenario_has(scenario, &causes->sites.items[cause->site]))
            continue;
        const double waiting = cause->short_term + cause->long_term;
        share_of(shares, run->rank_count, rank_of(causes, cause->worker))->waiting += waiting;
        total += waiting;
    }
    return total;
}

/*
 * A collective's waiting is all charged to its last member, however close the next one was. So a
 * rank that is at least half as far behind as the first straggler counts as one too.
 */
static bool choose_ranks(struct blame *blame, struct rank_share *shares, size_t count, double total)
{
    array_sort(shares, count, sizeof *shares, largest_first);
    const struct rank_share first = shares[0];
    const size_t few = MAX(count / 4, 1);
    size_t needed = 0, slow = 0;
    for (double sum = 0; needed < count && sum < MOST * total; needed++)
        sum += shares[needed].waiting;
    blame->is_straggler = needed <= few && count > 1;
    const double least =
        blame->is_straggler ? shares[MAX(needed, 1) - 1].waiting : total / (double)count / 2;
    const double least_excess = first.excess / 2;
    for (size_t r = 0; r < count; r++)
        slow += shares[r].waiting >= least || shares[r].excess > least_excess;

    array_sort(shares, count, sizeof *shares, by_rank);
    for (const struct rank_share *share = shares; share < shares + count; share++) {
        const bool as_slow = blame->is_straggler && share->excess > least_excess;
        const bool at_fault = share->waiting >= least || (as_slow && slow <= few);
        if ((at_fault || as_slow) &&
            !ranges_add(at_fault ? &blame->ranks : &blame->also_slow, share->rank, share->rank))
            return false;
        blame->excess += at_fault ? share->excess : 0;
    }
    blame->excess /= (double)ranges_size(&blame->ranks);
    return true;
}

/*
 * The innermost function that has most of the waiting, with all that it calls. The outermost one
 * has all of it, and says nothing.
 */
static uint32_t common_function(const struct sites *sites, double *by_site, double total)
{
    for (uint32_t id = (uint32_t)sites->count; --id > SITE_WAITING;) {
        const struct site *site = &sites->items[id];
        if (site->path == id && by_site[id] >= MOST * total && site->function == site->name)
            return sites->items[site->parent].function == STRTAB_NONE ? STRTAB_NONE : site->name;
        by_site[site->path == id ? site->parent : site->path] += by_site[id];
    }
    return STRTAB_NONE;
}

static void choose_site(struct blame *blame, const struct causes *causes,
                        const struct scenario *scenario, double *by_site)
{
    for (size_t i = 0; i < causes->costs.count; i++) {
        const struct cause *cause = &causes->costs.items[i];
        if (!scenario_has(scenario, &causes->sites.items[cause->site]) ||
            (blame->is_straggler && !ranges_contain(&blame->ranks, rank_of(causes, cause->worker))))
            continue;
        blame->waiting += cause->short_term + cause->long_term;
        blame->passed_on += cause->long_term;
        by_site[cause->site] += cause->short_term + cause->long_term;
        blame->site = by_site[cause->site] > by_site[blame->site] ? cause->site : blame->site;
    }
    if (!scenario->any_function || by_site[blame->site] >= MOST * blame->waiting)
        blame->function = causes->sites.items[blame->site].function;
    else
        blame->function = common_function(&causes->sites, by_site, blame->waiting);
}

bool blame_find(struct blame *blame, const struct causes *causes, const struct measured_run *run,
                const struct scenario *scenario)
{
    struct rank_share *shares = array_new(run->rank_count, sizeof *shares);
    double *by_site = array_new(causes->sites.count, sizeof *by_site);
    const bool found =
        shares && by_site &&
        choose_ranks(blame, shares, run->rank_count, share_out(shares, causes, run, scenario));
    if (found)
        choose_site(blame, causes, scenario, by_site);
    free(shares);
    free(by_site);
    return found;
}

void blame_release(struct blame *blame)
{
    ranges_release(&blame->ranks);
    ranges_release(&blame->also_slow);
}
