#include "analysis/hangs/trace/stops.h"

#include "analysis/clocks/collective_times.h"
#include "analysis/hangs/trace/moment.h"

#include <stdlib.h>

enum {
    /* A wait is unusual if it is more than so many times as long as any before it. */
    UNUSUAL_WAIT = 2
};

struct finding_stops {
    struct stops *stops;
    struct rank_workers *ranks;
    size_t rank_count;
    bool has_faults;
};

static int glance_at(void *arg, size_t index, struct error *err)
{
    const struct finding_stops *finding = arg;
    return stop_glance(&finding->stops->items[index], finding->stops->timeline,
                       &finding->ranks[index], finding->has_faults, err);
}

static int examine(void *arg, size_t index, struct error *err)
{
    const struct finding_stops *finding = arg;
    return stop_examine(&finding->stops->items[index], finding->stops->timeline,
                        finding->rank_count, err);
}

const struct stop *stops_of_rank(const struct stops *stops, uint32_t rank)
{
    size_t at;
    BISECT(at, stops->count, stops->items[at].rank < rank);
    return at < stops->count && stops->items[at].rank == rank ? &stops->items[at] : NULL;
}

static void drop_empty(struct finding_stops *finding)
{
    struct stops *stops = finding->stops;
    stops->count = 0;
    for (size_t i = 0; i < finding->rank_count; i++) {
        if (stops->items[i].ending != ENDING_EMPTY) {
            finding->ranks[stops->count] = finding->ranks[i];
            stops->items[stops->count++] = stops->items[i];
        }
    }
}

/* A finished run is read no further. A rank that polls may be outside its call at the end. */
static bool is_worth_examining(const struct stops *stops)
{
    bool stopped = false;
    for (size_t i = 0; i < stops->count; i++) {
        const struct stop *stop = &stops->items[i];
        if (stop->ending == ENDING_FLUSH)
            return false;
        stopped |= stop->may_wait || stop->ending == ENDING_SIGNAL ||
                   stops->timeline->trace->workers[stop->worker].unfinished;
    }
    return stopped;
}

/* Ranks count from 0, so every number below one that is mentioned is a rank. */
static bool find_unrecorded(struct stops *stops, uint32_t highest_file)
{
    const struct trace *trace = stops->timeline->trace;
    uint32_t highest = MAX(highest_file, MAX(trace->world_size, 1) - 1);
    for (size_t i = 0; i < trace->members.count; i++)
        highest = MAX(highest, trace->members.items[i]);
    struct ranges present = {0};
    bool fits = true;
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++) {
        fits = fits && ranges_add(&present, stop->rank, stop->rank);
        for (size_t i = 0; !trace->members.count && i < stop->messages.capacity; i++)
            if (stop->messages.slots[i].used)
                highest = MAX(highest, (uint32_t)stop->messages.slots[i].key);
    }
    fits = fits && ranges_gaps(&present, MIN(highest, UINT32_MAX - 1) + 1, &stops->unrecorded);
    ranges_release(&present);
    return fits;
}

static bool are_same_operations(const struct collective_times *a, const struct collective_times *b)
{
    const size_t count = MIN(a->count, b->count);
    for (size_t i = 0; i < count; i++)
        if (a->items[i].name != b->items[i].name)
            return false;
    const struct clock_gap gap = clock_gap_between(a->items, b->items, count);
    return gap.least <= gap.most;
}

/*
 * If the trace names no communicators, the times tell: for each rank there must be some shift of
 * its clock by which it is in each of its first collectives together with the first rank.
 */
static int check_all_join(const struct finding_stops *finding, struct error *err)
{
    struct stops *stops = finding->stops;
    const struct timeline *timeline = stops->timeline;
    stops->all_join = true;
    for (size_t i = 0; i < stops->count; i++)
        stops->all_join &= !stops->items[i].uses_parts;
    struct collective_times first = {0}, other = {0};
    int result = 0;
    for (size_t i = 0; !timeline->trace->communicators.count && i < stops->count; i++) {
        other.count = 0;
        result = collective_times_read(i ? &other : &first, timeline->scope.env, timeline->calls,
                                       &finding->ranks[i], finding->rank_count, err);
        stops->all_join = result == 0 && are_same_operations(&first, &other);
        if (!stops->all_join)
            break;
    }
    free(first.items);
    free(other.items);
    return result;
}

/* True if another rank has completed something for which a snapshot's rank must have gone on. */
static bool has_old_snapshot(const struct stops *stops)
{
    uint64_t completed = 0, entered = UINT64_MAX;
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++) {
        completed = MAX(completed, stop->barriers);
        if (stop->ending == ENDING_SNAPSHOT)
            entered = MIN(entered, stop->barriers + (stop->state == STOP_COLLECTIVE));
        for (size_t i = 0; i < stop->messages.capacity; i++) {
            const struct map_slot *slot = &stop->messages.slots[i];
            const struct stop *sender =
                slot->used ? stops_of_rank(stops, (uint32_t)slot->key) : NULL;
            if (sender && sender->ending == ENDING_SNAPSHOT && messages_in_flight(sender, stop) < 0)
                return true;
        }
    }
    return stops->all_join && entered < completed;
}

/* 1 if the job stands still, 0 if not. */
static int stands_still(const struct stops *stops, struct error *err)
{
    int64_t usual = 0, longest = NO_TIME;
    bool waits = false;
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++) {
        usual = MAX(usual, stop->longest_wait);
        longest = MAX(longest, stop->waited);
        waits |= stop_waits(stop);
    }
    if (!waits || has_old_snapshot(stops))
        return 0;
    return longest == NO_TIME ? stops_share_moment(stops, err) : longest / UNUSUAL_WAIT > usual;
}

static int find_all(struct finding_stops *finding, struct error *err)
{
    struct stops *stops = finding->stops;
    struct pool *cpus = stops->timeline->scope.env->cpus;
    if (!finding->ranks || !stops->items)
        return FAIL_MEMORY(err);
    if (pool_for(cpus, finding->rank_count, glance_at, finding, err) < 0)
        return error_code(err);
    const uint32_t highest = finding->rank_count ? finding->ranks[finding->rank_count - 1].rank : 0;
    drop_empty(finding);
    stops->examined = is_worth_examining(stops);
    if (!stops->examined)
        return 0;
    if (pool_for(cpus, stops->count, examine, finding, err) < 0 || check_all_join(finding, err) < 0)
        return error_code(err);
    const int still = stands_still(stops, err);
    if (still < 0)
        return still;
    stops->stand_still = still;
    return find_unrecorded(stops, highest) ? 0 : FAIL_MEMORY(err);
}

int stops_find(struct stops *stops, const struct timeline *timeline, struct error *err)
{
    struct finding_stops finding = {stops};
    for (size_t i = 0; i < timeline->trace->name_info.count; i++)
        finding.has_faults |= timeline->trace->name_info.items[i].flags & NAME_FAULT;
    finding.ranks = ranks_of(timeline->calls, &finding.rank_count);
    *stops = (struct stops){timeline, array_new(finding.rank_count, sizeof *stops->items)};
    const int result = find_all(&finding, err);
    free(finding.ranks);
    return result;
}

void stops_release(struct stops *stops)
{
    for (size_t i = 0; i < stops->count; i++)
        stop_release(&stops->items[i]);
    free(stops->items);
    ranges_release(&stops->unrecorded);
}
