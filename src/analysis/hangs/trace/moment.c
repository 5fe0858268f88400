#include "analysis/hangs/trace/moment.h"

#include "analysis/clocks/clocks.h"
#include "base/clock.h"
#include "base/number.h"

/* A rank is hardly ever found at a spot that it can leave in less. */
#define BRIEF_STAY (MILLISECOND / 10)

static bool is_in_passing(const struct stop *stop)
{
    return stop->shortest_stay != NO_TIME && stop->shortest_stay < BRIEF_STAY;
}

static bool expects(const struct stop *receiver, uint32_t sender)
{
    for (size_t i = 0; receiver->state == STOP_MESSAGE && i < receiver->senders.count; i++)
        if (receiver->senders.ranks[i] == sender)
            return true;
    return false;
}

/* All that the rank usually receives here is under way, and all that it has sent is expected. */
static bool is_answered(const struct stops *stops, const struct stop *stop)
{
    if (stop->state != STOP_MESSAGE || !stop->senders.count)
        return false;
    for (size_t i = 0; i < stop->senders.count; i++) {
        const struct stop *sender = stops_of_rank(stops, stop->senders.ranks[i]);
        if (!sender || sender->state == STOP_BUSY || messages_in_flight(sender, stop) <= 0)
            return false;
    }
    for (size_t i = 0; i < stop->messages.capacity; i++) {
        const struct map_slot *slot = &stop->messages.slots[i];
        const struct stop *peer = slot->used ? stops_of_rank(stops, (uint32_t)slot->key) : NULL;
        if (peer && messages_in_flight(stop, peer) > 0 && !expects(peer, stop->rank))
            return false;
    }
    return true;
}

/* The ranks that nothing holds back. */
struct census {
    size_t busy, answered;
    size_t uncounted; /* in a usual exchange whose messages the trace does not have */
    size_t at_home;   /* busy where they have been before, and have gone on */
    size_t alike;     /* busy at the same spot as the first, and not in passing */
    bool interrupted;
};

static struct census take_census(const struct stops *stops)
{
    struct census census = {0};
    const struct stop *first = NULL;
    for (const struct stop *stop = stops->items; stop < stops->items + stops->count; stop++) {
        census.answered += is_answered(stops, stop);
        census.uncounted +=
            stop->state == STOP_MESSAGE && stop->uncounted && stop->passed[0] != NO_TIME;
        census.interrupted |= stop->amid_records;
        if (stop->state != STOP_BUSY)
            continue;
        first = first ? first : stop;
        census.busy++;
        census.at_home += stop->shortest_stay != NO_TIME;
        census.alike += stop->spot == first->spot && !is_in_passing(stop);
        census.interrupted |= stop->in_library && is_in_passing(stop);
    }
    return census;
}

/* One rank may be stuck anywhere. Several are believed only at new spots, or a few at the same. */
static bool are_held_back(const struct stops *stops)
{
    const struct census census = take_census(stops);
    if (census.interrupted || census.uncounted == stops->count)
        return false;
    if (census.answered)
        return census.at_home == 0 && 2 * census.answered <= stops->count;
    return census.busy <= 1 || census.at_home == 0 ||
           (census.alike == census.busy && 2 * census.busy <= stops->count);
}

static int64_t aligned(const struct stops *stops, const struct clocks *clocks,
                       const struct stop *stop, int64_t time)
{
    const int64_t tick = stops->timeline->trace->tick;
    return add_saturating(time, ticks_to_ns(clocks->shifts[stop->worker], 0, tick));
}

static bool has_passed_since(const struct stops *stops, const struct clocks *clocks,
                             const struct stop *stop, size_t times, int64_t since)
{
    const int64_t entered = stop->passed[times - 1];
    return entered != NO_TIME && aligned(stops, clocks, stop, entered) > since;
}

/*
 * Some rank must need the one that fell silent first, and cannot have got through the same call
 * without it. Others get a little further, in groups of their own.
 */
static bool end_in_one_round(const struct stops *stops, const struct clocks *clocks)
{
    const struct stop *const end = stops->items + stops->count;
    const struct stop *first = NULL;
    int64_t silence = INT64_MAX;
    for (const struct stop *stop = stops->items; stop < end; stop++) {
        const int64_t last = aligned(stops, clocks, stop, stop->last_time);
        if (stop->state < STOP_FINALIZING && last < silence) {
            silence = last;
            first = stop;
        }
    }
    bool is_needed = !first || stop_waits(first);
    for (const struct stop *stop = stops->items; stop < end; stop++) {
        if (stop->state == STOP_COLLECTIVE &&
            has_passed_since(stops, clocks, stop, MOST_PASSES, silence))
            return false;
        is_needed |= stop_waits(stop) && !has_passed_since(stops, clocks, stop, 1, silence);
    }
    return is_needed;
}

int stops_share_moment(const struct stops *stops, struct error *err)
{
    if (!are_held_back(stops))
        return 0;
    const struct clocks *clocks = clocks_get(&stops->timeline->scope, stops->timeline->trace, err);
    if (!clocks)
        return error_code(err);
    const bool shared = end_in_one_round(stops, clocks);
    memo_put(clocks);
    return shared;
}
