#include "analysis/causes/blame.h"

#include <stdlib.h>

/* Ranks that are this close in how far they are behind come last only by chance. */
#define AS_SLOW (3.0 / 4)

struct rank_share {
    uint32_t rank;
    double waiting;
    struct excess excess; /* of its slowest thread */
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
        if (scenario->excess[worker].all > share->excess.all)
            share->excess = scenario->excess[worker];
    }
    double total = 0;
    for (size_t i = 0; i < causes->costs.count; i++) {
        const struct cause *cause = &causes->costs.items[i];
        if (!scenario_has(scenario, &causes->sites.items[cause->site]))
            continue;
        share_of(shares, run->rank_count, rank_of(causes, cause->worker))->waiting += cause->loss;
        total += cause->loss;
    }
    return total;
}

/* A rank is among the slow ones if it exceeds either of these. */
struct threshold {
    double waiting, excess;
};

static bool reaches(const struct rank_share *share, struct threshold least)
{
    return (share->waiting > 0 && share->waiting >= least.waiting) ||
           share->excess.in_groups > least.excess;
}

static size_t count_slow(const struct rank_share *shares, size_t count, struct threshold least)
{
    size_t slow = 0;
    for (size_t r = 0; r < count; r++)
        slow += reaches(&shares[r], least);
    return slow;
}

/* The waiting of the last of the fewest ranks that together have most. They are in order. */
static double least_of_most(const struct rank_share *shares, size_t count, double total)
{
    size_t last = 0;
    for (double sum = shares[0].waiting; last + 1 < count && sum < MOST * total;)
        sum += shares[++last].waiting;
    return shares[last].waiting;
}

/*
 * A collective's waiting is all charged to its last member, however close the next one was. So
 * ranks that are as slow are at fault too. Beside a straggler, so are those that are half as far
 * behind, if they are few.
 */
static bool choose_ranks(struct blame *blame, struct rank_share *shares, size_t count, double total)
{
    array_sort(shares, count, sizeof *shares, largest_first);
    const struct rank_share first = shares[0];
    const size_t few = MAX(count / 4, 1);
    struct threshold fault = {least_of_most(shares, count, total), AS_SLOW * first.excess.all};
    struct threshold mention = {fault.waiting, first.excess.all / 2};
    blame->is_straggler = count > 1 && count_slow(shares, count, fault) <= few;
    blame->first_rank = first.rank;
    if (total > 0 &&
        count_slow(shares, count, (struct threshold){first.waiting, fault.excess}) == 1)
        blame->first_share = first.waiting / total;
    if (!blame->is_straggler)
        mention = fault = (struct threshold){total / (double)count / 2, fault.excess};
    else if (count_slow(shares, count, mention) <= few)
        fault = mention;

    array_sort(shares, count, sizeof *shares, by_rank);
    for (const struct rank_share *share = shares; share < shares + count; share++) {
        const bool at_fault = reaches(share, fault);
        if (reaches(share, mention) &&
            !ranges_add(at_fault ? &blame->ranks : &blame->also_slow, share->rank, share->rank))
            return false;
        blame->excess += at_fault ? share->excess.all : 0;
    }
    blame->excess /= (double)MAX(ranges_size(&blame->ranks), 1);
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

/* The function around the one that a site is in. */
static uint32_t caller_of(const struct sites *sites, uint32_t id)
{
    const struct site *site = &sites->items[sites->items[id].path];
    while (site->name != site->function)
        site = &sites->items[site->parent];
    return sites->items[site->parent].function;
}

/* The name of a helper that many call says little without its caller's. */
static uint32_t telling_caller(const struct sites *sites, const struct blame *blame)
{
    if (blame->is_spread || blame->function == STRTAB_NONE)
        return STRTAB_NONE;
    const uint32_t caller = caller_of(sites, blame->site);
    for (uint32_t id = 0; id < sites->count; id++)
        if (sites->items[id].name == blame->function && caller_of(sites, id) != caller)
            return caller;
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
        blame->waiting += cause->loss;
        blame->passed_on += MIN(cause->long_term, cause->loss);
        by_site[cause->site] += cause->loss;
        blame->site = by_site[cause->site] > by_site[blame->site] ? cause->site : blame->site;
    }
    blame->is_spread = by_site[blame->site] < MOST * blame->waiting;
    if (scenario->function_count || !blame->is_spread)
        blame->function = causes->sites.items[blame->site].function;
    else
        blame->function = common_function(&causes->sites, by_site, blame->waiting);
    blame->caller = telling_caller(&causes->sites, blame);
}

int blame_find(struct blame *blame, const struct causes *causes, const struct measured_run *run,
               const struct scenario *scenario, struct error *err)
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
    return found ? onset_find(&blame->onset, causes, run, scenario, &blame->ranks, err)
                 : FAIL_MEMORY(err);
}

void blame_release(struct blame *blame)
{
    ranges_release(&blame->ranks);
    ranges_release(&blame->also_slow);
}
