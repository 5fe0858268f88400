#include "analysis/clocks/collectives.h"

#include "analysis/clocks/collective_times.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"

#include <stdlib.h>

/*
 * The last member to arrive shows how long an operation itself takes. Members leave it at different
 * times, but not always so many times that apart, and this much more.
 */
#define MOST_END_SPREAD 4
#define END_SLACK MILLISECOND

/* Marks that are less wrong do no harm, and a scheduler does not hold a rank back for much more. */
#define LEAST_MARK_ERROR (MILLISECOND / 10)
#define MOST_MARK_ERROR (20 * MILLISECOND)

/* One rank's part in one group of ranks that call the same collectives. */
struct member {
    uint64_t group;
    uint32_t rank;
    const struct collective_time *times;
    size_t count;
};

struct aligning {
    struct env *env;
    const struct calls *calls;
    const struct rank_workers *ranks;
    struct clocks *clocks;
    uint32_t *anchors;
    struct collective_times *times; /* by rank */
    ARRAY(struct member) members;   /* by group, and then by rank */
    bool *visited;                  /* by the first member of a group */
    uint32_t *queue;                /* the ranks that are connected to the current anchor */
    size_t queued;
};

static int read_rank(void *arg, size_t rank, struct error *err)
{
    const struct aligning *aligning = arg;
    return collective_times_read(&aligning->times[rank], aligning->env, aligning->calls,
                                 &aligning->ranks[rank], aligning->clocks->rank_count, err);
}

/*
 * The rank's part that begins with its collective number `first`. If the trace names no
 * communicators, the ranks that made the same series of calls are taken for one group.
 */
static struct member member_at(const struct aligning *aligning, uint32_t rank, size_t first)
{
    const struct collective_times *all = &aligning->times[rank];
    struct member member = {all->items[first].communicator, rank, &all->items[first]};
    for (size_t i = first;
         i < all->count && all->items[i].communicator == member.times->communicator; i++) {
        member.count++;
        if (!member.times->communicator)
            member.group = hash_u64(member.group, all->items[i].name);
    }
    return member;
}

static int by_group(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->rank, b->rank);
}

static bool list_members(struct aligning *aligning)
{
    for (uint32_t rank = 0; rank < aligning->clocks->rank_count; rank++) {
        for (size_t first = 0; first < aligning->times[rank].count;) {
            const struct member member = member_at(aligning, rank, first);
            if (!ARRAY_PUSH(&aligning->members, member))
                return false;
            first += member.count;
        }
    }
    array_sort(aligning->members.items, aligning->members.count, sizeof(struct member), by_group);
    aligning->visited = array_new(aligning->members.count, sizeof *aligning->visited);
    return aligning->visited != NULL;
}

/* One operation over all members, on their own clocks. */
struct extremes {
    int64_t last_enter, first_leave, last_leave, shortest;
    size_t count;
};

static struct extremes extremes_of(const struct member *members, size_t count, size_t operation)
{
    struct extremes all = {INT64_MIN, INT64_MAX, INT64_MIN, INT64_MAX};
    for (const struct member *member = members; member < members + count; member++) {
        if (operation >= member->count || member->times[operation].leave == NO_TIME)
            continue;
        const struct collective_time time = member->times[operation];
        all = (struct extremes){MAX(all.last_enter, time.enter), MIN(all.first_leave, time.leave),
                                MAX(all.last_leave, time.leave),
                                MIN(all.shortest, subtract_saturating(time.leave, time.enter)),
                                all.count + 1};
    }
    return all;
}

static bool clocks_disagree(const struct member *members, size_t count, int64_t tick)
{
    size_t compared = 0, apart = 0;
    for (size_t operation = 0; operation < MOST_COLLECTIVES_COMPARED; operation++) {
        const struct extremes all = extremes_of(members, count, operation);
        if (all.count < 2)
            continue;
        if (all.first_leave < all.last_enter)
            return true;
        const int64_t spread = subtract_saturating(all.last_leave, all.first_leave);
        compared++;
        apart += (spread - END_SLACK / tick) / MOST_END_SPREAD > all.shortest;
    }
    return compared && apart == compared;
}

/* Places the rest of a placed member's group. True if the group's clocks disagree. */
static bool place_group(struct aligning *aligning, const struct member *placed)
{
    const struct member *members = aligning->members.items;
    size_t first, end;
    BISECT(first, aligning->members.count, members[first].group < placed->group);
    BISECT(end, aligning->members.count, members[end].group <= placed->group);
    if (aligning->visited[first])
        return false;
    aligning->visited[first] = true;
    struct rank_clock *clocks = aligning->clocks->ranks;
    for (const struct member *member = members + first; member < members + end; member++) {
        if (member->rank == placed->rank || clocks[member->rank].source != CLOCK_NONE)
            continue;
        const struct clock_gap gap =
            clock_gap_between(member->times, placed->times, MIN(member->count, placed->count));
        clocks[member->rank].shift = add_saturating(clocks[placed->rank].shift, gap.likely);
        clocks[member->rank].source = CLOCK_COLLECTIVES;
        clocks[placed->rank].source = MIN(clocks[placed->rank].source, CLOCK_COLLECTIVES);
        aligning->anchors[member->rank] = aligning->anchors[placed->rank];
        aligning->queue[aligning->queued++] = member->rank;
    }
    return clocks_disagree(members + first, end - first, aligning->calls->trace->tick);
}

/* The group with the most collectives gives the surest shifts, so it goes first. */
static bool place_groups_of(struct aligning *aligning, uint32_t rank)
{
    const size_t count = aligning->times[rank].count;
    struct member best = {0}, member;
    for (size_t first = 0; first < count; first += member.count) {
        member = member_at(aligning, rank, first);
        best = member.count > best.count ? member : best;
    }
    bool disagree = best.count && place_group(aligning, &best);
    for (size_t first = 0; first < count; first += member.count) {
        member = member_at(aligning, rank, first);
        disagree |= place_group(aligning, &member);
    }
    return disagree;
}

static void spread_from(struct aligning *aligning, uint32_t anchor)
{
    struct rank_clock *clocks = aligning->clocks->ranks;
    bool disagree = clocks[anchor].source == CLOCK_MARKS;
    aligning->queue[0] = anchor;
    aligning->queued = 1;
    for (size_t i = 0; i < aligning->queued; i++)
        disagree |= place_groups_of(aligning, aligning->queue[i]);
    for (size_t i = 0; !disagree && i < aligning->queued; i++)
        clocks[aligning->queue[i]].shift = 0;
}

/* Whether, with the present shifts, a member leaves some operation well before another enters. */
static bool shifts_are_wrong(const struct aligning *aligning, const struct member *members,
                             size_t count)
{
    for (size_t operation = 0; operation < members->count; operation++) {
        int64_t last_enter = INT64_MIN, first_leave = INT64_MAX;
        for (const struct member *member = members; member < members + count; member++) {
            if (operation >= member->count || member->times[operation].leave == NO_TIME)
                continue;
            const int64_t shift = aligning->clocks->ranks[member->rank].shift;
            last_enter = MAX(last_enter, add_saturating(member->times[operation].enter, shift));
            first_leave = MIN(first_leave, add_saturating(member->times[operation].leave, shift));
        }
        if (subtract_saturating(last_enter, first_leave) >
            LEAST_MARK_ERROR / aligning->calls->trace->tick)
            return true;
    }
    return false;
}

/* For a group of all ranks. A large error would rather show that it is several groups. */
static void correct_marks(struct aligning *aligning, const struct member *members, size_t count)
{
    struct rank_clock *clocks = aligning->clocks->ranks;
    const int64_t tick = aligning->calls->trace->tick;
    if (!shifts_are_wrong(aligning, members, count))
        return;
    const bool disagree = clocks_disagree(members, count, tick);
    for (int apply = 0; apply <= 1; apply++) {
        for (const struct member *member = members; member < members + count; member++) {
            const struct clock_gap gap = clock_gap_between(member->times, members->times,
                                                           MIN(member->count, members->count));
            const int64_t shift = disagree ? gap.likely : 0;
            struct rank_clock *clock = &clocks[member->rank];
            const int64_t error =
                subtract_saturating(MAX(shift, clock->shift), MIN(shift, clock->shift));
            if (apply)
                *clock = (struct rank_clock){clock->rank, CLOCK_COLLECTIVES, shift};
            else if (clock->source != CLOCK_MARKS || gap.least > gap.most ||
                     error > MOST_MARK_ERROR / tick)
                return;
        }
    }
}

static void check_marks(struct aligning *aligning)
{
    const struct member *members = aligning->members.items;
    const size_t ranks = aligning->clocks->rank_count;
    for (size_t first = 0; ranks && first + ranks <= aligning->members.count; first++)
        if (members[first].group == members[first + ranks - 1].group)
            correct_marks(aligning, members + first, ranks);
}

static int align(struct aligning *aligning, struct error *err)
{
    const struct clocks *clocks = aligning->clocks;
    if (!aligning->times || !aligning->queue)
        return FAIL_MEMORY(err);
    if (pool_for(aligning->env->cpus, clocks->rank_count, read_rank, aligning, err) < 0)
        return error_code(err);
    if (!list_members(aligning))
        return FAIL_MEMORY(err);
    check_marks(aligning);
    static const enum clock_source anchors[] = {CLOCK_MARKS, CLOCK_NONE};
    for (size_t i = 0; i < COUNT_OF(anchors); i++)
        for (uint32_t rank = 0; rank < clocks->rank_count; rank++)
            if (clocks->ranks[rank].source == anchors[i])
                spread_from(aligning, rank);
    return 0;
}

int collectives_align(struct env *env, const struct calls *calls, const struct rank_workers *ranks,
                      struct clocks *clocks, uint32_t *anchors, struct error *err)
{
    struct aligning aligning = {env, calls, ranks, clocks};
    aligning.anchors = anchors;
    aligning.times = array_new(clocks->rank_count, sizeof *aligning.times);
    aligning.queue = array_new(clocks->rank_count, sizeof *aligning.queue);
    const int result = align(&aligning, err);
    for (size_t i = 0; aligning.times && i < clocks->rank_count; i++)
        free(aligning.times[i].items);
    free(aligning.times);
    free(aligning.members.items);
    free(aligning.visited);
    free(aligning.queue);
    return result;
}
