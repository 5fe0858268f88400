#include "analysis/hangs/trace/waits.h"

#include "analysis/hangs/places.h"

#include <stdlib.h>

enum {
    /* Beyond so many edges for each rank, the members of further collectives are not followed. */
    MOST_EDGES = 64
};

struct following {
    const struct stops *stops;
    struct stop_waits *out;
    struct places collectives; /* the ranks that are in the same one */
    uint32_t anybody;          /* the node of those whose peer nothing tells */
    uint32_t nobody;           /* the node of all unrecorded ranks, which waits for none */
};

static uint32_t node_of(const struct following *following, const struct stop *stop)
{
    return stop ? (uint32_t)(stop - following->stops->items) : following->nobody;
}

static void await(struct following *following, uint32_t from, const struct stop *stop,
                  enum certainty certainty)
{
    wait_graph_add(&following->out->graph, from, node_of(following, stop));
    if (stop) {
        struct waiter *waiter = &following->out->ranks[node_of(following, stop)];
        waiter->awaited = MAX(waiter->awaited, certainty);
    }
}

/*
 * Leaves out those that have done their part: a sender whose message is under way, and a receiver
 * that has had all. If that were everybody, the message does not fit the receive, and all stay.
 */
static struct peers peers_of(const struct stops *stops, const struct stop *stop)
{
    struct peers due = {0};
    for (size_t i = 0; i < stop->senders.count; i++) {
        const struct stop *sender = stops_of_rank(stops, stop->senders.ranks[i]);
        if (!sender || messages_in_flight(sender, stop) <= 0)
            due.ranks[due.count++] = stop->senders.ranks[i];
    }
    if (due.count)
        return due;
    return stop->senders.count && !stop->receivers.count ? stop->senders : stop->receivers;
}

static void follow_message(struct following *following, uint32_t index)
{
    const struct stops *stops = following->stops;
    const struct stop *stop = &stops->items[index];
    struct waiter *waiter = &following->out->ranks[index];
    if (stop->only_sends || stop->senders.count)
        waiter->peers = peers_of(stops, stop);
    waiter->waits = !waiter->peers.count ? PERHAPS_AWAITED
                    : stop->only_sends   ? SURELY_AWAITED
                                         : PROBABLY_AWAITED;
    for (size_t i = 0; i < waiter->peers.count; i++) {
        const uint32_t rank = waiter->peers.ranks[i];
        await(following, index, stops_of_rank(stops, rank), waiter->waits);
        if (ranges_contain(&stops->unrecorded, rank))
            following->out->graph.failed |= !ranges_add(&following->out->missed, rank, rank);
    }
    if (!waiter->peers.count) {
        wait_graph_add(&following->out->graph, index, following->anybody);
        wait_graph_add(&following->out->graph, following->anybody, index);
    }
}

/* The ranks that a collective needs: those of its communicator, or else all that have stops. */
struct members {
    const uint32_t *ranks;
    size_t count;
};

static struct members members_of(const struct stops *stops, const struct stop *stop)
{
    const struct trace *trace = stops->timeline->trace;
    if (!stop->communicator || stops->all_join)
        return (struct members){NULL, stops->count};
    const struct communicator group = trace->communicators.items[stop->communicator - 1];
    return (struct members){group.count ? &trace->members.items[group.first] : NULL, group.count};
}

static const struct stop *member_at(const struct stops *stops, struct members members, size_t i)
{
    return members.ranks ? stops_of_rank(stops, members.ranks[i]) : &stops->items[i];
}

static bool waits_only_for(const struct following *following, const struct stop *stop,
                           const struct ranges *ranks)
{
    if (!stop)
        return false;
    const struct peers *peers = &following->out->ranks[node_of(following, stop)].peers;
    for (size_t i = 0; i < peers->count; i++)
        if (!ranges_contain(ranks, peers->ranks[i]))
            return false;
    return peers->count;
}

/*
 * If a missing member waits for a message from one that is inside, those two are the deadlock.
 * Other members are missing only for that, so the collective gets no edge to them that would draw
 * them in.
 */
static void follow_collective(struct following *following, const struct shared_place *place,
                              uint32_t node)
{
    const struct stops *stops = following->stops;
    const struct stop *first = &stops->items[place->first];
    const struct members members = members_of(stops, first);
    const enum certainty certainty = following->out->ranks[place->first].waits;
    bool deadlocked = false;
    for (size_t i = 0; i < members.count; i++)
        deadlocked |= waits_only_for(following, member_at(stops, members, i), &place->ranks);
    for (size_t i = 0; i < members.count; i++) {
        const struct stop *member = member_at(stops, members, i);
        if (member && (ranges_contain(&place->ranks, member->rank) ||
                       (member->state >= STOP_FINALIZING && certainty == PERHAPS_AWAITED)))
            continue;
        if (!deadlocked || waits_only_for(following, member, &place->ranks))
            await(following, node, member, certainty);
    }
}

static bool join_collective(struct following *following, uint32_t index)
{
    const struct stops *stops = following->stops;
    const struct stop *stop = &stops->items[index];
    const uint64_t communicator = stops->all_join ? 0 : stop->communicator;
    const struct shared_place *place =
        places_add(&following->collectives, communicator << 32 | stop->call,
                   (struct worker){stop->rank, NO_THREAD}, index);
    following->out->ranks[index].waits = stops->all_join ? SURELY_AWAITED
                                         : communicator  ? PROBABLY_AWAITED
                                                         : PERHAPS_AWAITED;
    if (place)
        wait_graph_add(&following->out->graph, index,
                       following->nobody + 1 + (uint32_t)(place - following->collectives.items));
    return place != NULL;
}

int stop_waits_find(struct stop_waits *out, const struct stops *stops, struct error *err)
{
    const uint32_t count = (uint32_t)stops->count;
    *out = (struct stop_waits){array_new(count, sizeof *out->ranks), {count}};
    if (!out->ranks)
        return FAIL_MEMORY(err);
    struct following following = {stops, out, .anybody = count, .nobody = count + 1};
    for (uint32_t i = 0; i < count; i++) {
        if (stops->items[i].state == STOP_MESSAGE)
            follow_message(&following, i);
        else if (stops->items[i].state == STOP_COLLECTIVE)
            out->graph.failed |= !join_collective(&following, i);
    }
    out->graph.node_count = following.nobody + 1 + following.collectives.count;
    size_t looks = 0;
    for (uint32_t i = 0; i < following.collectives.count && looks / count < MOST_EDGES; i++) {
        const struct shared_place *place = &following.collectives.items[i];
        follow_collective(&following, place, following.nobody + 1 + i);
        looks += members_of(stops, &stops->items[place->first]).count;
    }
    places_release(&following.collectives);
    return wait_graph_find_cycles(&out->graph, err);
}

void stop_waits_release(struct stop_waits *waits)
{
    free(waits->ranks);
    wait_graph_release(&waits->graph);
    ranges_release(&waits->missed);
}
