#include "analysis/hangs/trace/stop.h"

#include "analysis/trace/cursor.h"
#include "base/hash.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MOST_HABITS = 1 << 14,
    /* A rank whose last calls are so many tests, none of which completed anything, is polling. */
    LEAST_POLLS = 100
};

static enum stop_state state_in(struct call_type call)
{
    if (call_is_blocking_collective(call.kind) || call.kind == CALL_INIT)
        return STOP_COLLECTIVE;
    switch (call.kind) {
    case CALL_FINALIZE:
        return call.paradigm == PARADIGM_TRACER ? STOP_BUSY : STOP_FINALIZING;
    case CALL_SEND:
    case CALL_SYNC_SEND:
    case CALL_RECV:
    case CALL_SEND_RECV:
    case CALL_REQUEST_WAIT:
    case CALL_PROBE:
    case CALL_MATCHED_PROBE:
    case CALL_REMOTE_WAIT:
    case CALL_ACCESS_BEGIN:
    case CALL_ACCESS_END:
    case CALL_EXPOSURE_END:
        return STOP_MESSAGE;
    default:
        return STOP_BUSY;
    }
}

static bool is_own(struct call_type call)
{
    return call.kind == CALL_WORK && call.paradigm == PARADIGM_NONE;
}

static struct stop stop_of(const struct trace *trace, size_t worker, const struct ending *ending)
{
    struct stop stop = {trace->workers[worker].id.rank,
                        worker,
                        ending->kind,
                        ending->signal,
                        STRTAB_NONE,
                        ending->position,
                        ending->time,
                        .call = STRTAB_NONE,
                        .waited = NO_TIME,
                        .shortest_stay = NO_TIME,
                        .passed = {NO_TIME, NO_TIME, NO_TIME}};
    stop.faulted =
        ending->kind == ENDING_SIGNAL && trace->name_info.items[ending->signal].flags & NAME_FAULT;
    for (size_t i = 0; i < ending->stack.count && !stop.may_wait; i++) {
        const struct call_type call = trace_call(trace, ending->stack.items[i]);
        if (is_own(call))
            stop.function = ending->stack.items[i];
        stop.may_wait = state_in(call) != STOP_BUSY;
    }
    return stop;
}

static bool waits_for_threads(const struct trace *trace, const struct ending *ending)
{
    const struct call_type call =
        ending->stack.count ? trace_call(trace, ending->stack.items[ending->stack.count - 1])
                            : (struct call_type){0};
    return call_waits(call) && !call_communicates(call.kind);
}

/* The first thread speaks for a rank, unless another crashed, or it waits for one that
 * communicates. */
int stop_glance(struct stop *stop, const struct timeline *timeline, const struct rank_workers *rank,
                bool has_faults, struct error *err)
{
    const struct trace *trace = timeline->trace;
    struct ending ending = {0};
    int result = ending_find(&ending, timeline, rank->workers[0], err);
    *stop = stop_of(trace, rank->workers[0], &ending);
    bool yields = waits_for_threads(trace, &ending);
    for (size_t i = 1; result == 0 && !stop->faulted && (yields || has_faults) && i < rank->count;
         i++) {
        result = ending_find(&ending, timeline, rank->workers[i], err);
        const struct stop other = stop_of(trace, rank->workers[i], &ending);
        if (other.faulted || (yields && other.may_wait)) {
            *stop = other;
            yields = false;
        }
    }
    for (size_t i = 0; i < rank->count; i++)
        stop->uncounted |= rank->workers[i] != stop->worker &&
                           timeline->calls->workers[rank->workers[i]].totals.messages;
    ending_release(&ending);
    return result;
}

/* Whom a rank has met at one point of its loop. */
struct habit {
    struct peers senders;
    uint32_t communicator;
    bool varies;
    bool sends; /* every time */
    int64_t entered[MOST_PASSES];
};

/* The call into the communication library that was entered last. */
struct open_call {
    uint32_t name;
    size_t depth;     /* 0 if it has returned */
    uint64_t context; /* its call path, and what the call before it did */
    uint64_t effect;  /* a hash of its messages; 0 without any */
    int64_t enter;
    uint32_t function;
    struct peers receivers;
    struct habit met;
};

struct call_path {
    uint64_t hash;
    uint32_t function; /* the program's innermost, or STRTAB_NONE */
};

struct examining {
    const struct trace *trace;
    size_t rank_count;
    struct stop *stop;
    ARRAY(struct call_path) paths; /* one for each open call */
    struct open_call call;
    uint64_t previous; /* what the last call that exchanged anything did */
    ARRAY(struct habit) habits;
    struct map habit_at; /* from a context to an index + 1 */
    struct map stays;    /* from a spot to the shortest + 1 */
    uint64_t polls;
    int64_t polling_since;
    uint32_t poll; /* the name of the last */
    bool failed;
};

/* They are kept in order, so that equal sets are equal bytes. False if there is no room. */
static bool add_peer(struct peers *peers, uint32_t rank)
{
    size_t at;
    BISECT(at, peers->count, peers->ranks[at] < rank);
    if (at < peers->count && peers->ranks[at] == rank)
        return true;
    if (peers->count == MOST_PEERS)
        return false;
    memmove(&peers->ranks[at + 1], &peers->ranks[at], (peers->count++ - at) * sizeof rank);
    peers->ranks[at] = rank;
    return true;
}

static void take_message(struct examining *examining, const struct event *event)
{
    struct stop *stop = examining->stop;
    struct open_call *call = &examining->call;
    const bool sent = event->kind == EVENT_SEND;
    if (stop->messages.count < MOST_COUNTED_PEERS || map_find(&stop->messages, event->peer)) {
        uint64_t *counts = map_put(&stop->messages, event->peer);
        examining->failed |= !counts;
        if (counts)
            *counts += sent ? UINT64_C(1) << 32 : 1;
    }
    call->effect += hash_u64(sent, event->peer);
    call->met.sends |= sent;
    call->met.varies |= !add_peer(sent ? &call->receivers : &call->met.senders, event->peer);
}

/* What the rank has met before where it is now; or NULL. */
static struct habit *find_habit(const struct examining *examining)
{
    const uint64_t *known = map_find(&examining->habit_at, examining->call.context);
    assert(!known || examining->habits.items);
    return known ? &examining->habits.items[*known - 1] : NULL;
}

static void remember(struct examining *examining)
{
    const struct open_call *call = &examining->call;
    struct habit *habit = find_habit(examining);
    if (habit) {
        habit->varies |= call->met.varies || habit->communicator != call->met.communicator ||
                         memcmp(&habit->senders, &call->met.senders, sizeof habit->senders) != 0;
        habit->sends &= call->met.sends;
        memmove(habit->entered + 1, habit->entered, sizeof habit->entered - sizeof call->enter);
        habit->entered[0] = call->enter;
    } else if (examining->habits.count < MOST_HABITS) {
        uint64_t *at = ARRAY_PUSH(&examining->habits, call->met)
                           ? map_put(&examining->habit_at, call->context)
                           : NULL;
        examining->failed |= !at;
        if (at)
            *at = examining->habits.count;
    }
}

static void count_collective(struct examining *examining, const struct event *leave)
{
    const struct trace *trace = examining->trace;
    struct stop *stop = examining->stop;
    const uint32_t communicator = leave->channel <= trace->communicators.count ? leave->channel : 0;
    examining->call.met.communicator = communicator;
    examining->call.effect += hash_u64(leave->name, communicator);
    stop->collectives++;
    stop->last_collective = leave->name;
    stop->last_function = examining->call.function;
    stop->barriers += trace_call(trace, leave->name).kind == CALL_ALL_TO_ALL;
    stop->uses_parts |=
        communicator && trace->communicators.items[communicator - 1].count < examining->rank_count;
}

static void leave_call(struct examining *examining, const struct event *event)
{
    struct open_call *call = &examining->call;
    struct stop *stop = examining->stop;
    const struct call_type type = trace_call(examining->trace, call->name);
    call->depth = 0;
    if (call_is_blocking_collective(type.kind))
        count_collective(examining, event);
    if (state_in(type) != STOP_BUSY && type.kind != CALL_INIT) {
        stop->longest_wait = MAX(stop->longest_wait, subtract_saturating(event->time, call->enter));
        remember(examining);
    }
    stop->uncounted |=
        type.kind == CALL_REQUEST_START || (type.kind == CALL_SEND_RECV && !call->effect);
    if (call->effect) {
        examining->previous = call->effect;
        examining->polls = 0;
    } else if (call_polls(type.kind) || type.kind == CALL_MATCHED_PROBE) {
        examining->polling_since = examining->polls++ ? examining->polling_since : call->enter;
        examining->poll = call->name;
    }
}

static void enter(struct examining *examining, const struct event *event)
{
    const size_t depth = examining->paths.count;
    const struct call_type type = trace_call(examining->trace, event->name);
    const struct call_path outer =
        depth ? examining->paths.items[depth - 1] : (struct call_path){0, STRTAB_NONE};
    const struct call_path path = {hash_u64(outer.hash, event->name),
                                   is_own(type) ? event->name : outer.function};
    examining->failed |= !ARRAY_PUSH(&examining->paths, path);
    if (state_in(type) == STOP_FINALIZING) {
        examining->stop->state = STOP_FINALIZING;
        examining->stop->call = event->name;
    } else if (!call_communicates(type.kind) || type.kind == CALL_TRACER_BARRIER ||
               examining->stop->state == STOP_FINALIZING) {
        return;
    }
    examining->call = (struct open_call){event->name,
                                         depth + 1,
                                         hash_u64(path.hash, examining->previous),
                                         .function = path.function,
                                         .enter = event->time,
                                         .met.entered = {event->time, NO_TIME, NO_TIME}};
}

/* Notes how long the rank was at its spot, which it has left by this event. */
static void move_on(struct examining *examining, const struct event *event)
{
    struct stop *stop = examining->stop;
    uint64_t *shortest = map_find(&examining->stays, stop->spot);
    if (!shortest && examining->stays.count < MOST_HABITS) {
        shortest = map_put(&examining->stays, stop->spot);
        examining->failed |= !shortest;
    }
    const uint64_t stay = (uint64_t)MAX(subtract_saturating(event->time, stop->last_time), 0) + 1;
    if (shortest && (!*shortest || stay < *shortest))
        *shortest = stay;
    const size_t depth = examining->paths.count;
    stop->spot = hash_u64(depth ? examining->paths.items[depth - 1].hash : 0,
                          event->kind == EVENT_LEAVE ? event->name : STRTAB_NONE);
    stop->last_time = event->time;
}

static void take_event(struct examining *examining, const struct event *event)
{
    if (event->kind == EVENT_ENTER) {
        enter(examining, event);
    } else if (event->kind == EVENT_SEND || event->kind == EVENT_RECV) {
        take_message(examining, event);
    } else if (event->kind == EVENT_LEAVE && examining->paths.count &&
               examining->paths.count-- == examining->call.depth) {
        if (examining->stop->state == STOP_FINALIZING)
            examining->stop->state = STOP_FINISHED;
        else
            leave_call(examining, event);
        examining->call.depth = 0;
    }
    if (event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE)
        move_on(examining, event);
}

static void infer_partners(struct examining *examining)
{
    const struct open_call *call = &examining->call;
    struct stop *stop = examining->stop;
    const enum call_kind kind = trace_call(examining->trace, call->name).kind;
    const struct habit *habit = find_habit(examining);
    stop->receivers = call->receivers;
    stop->only_sends = kind == CALL_SEND || kind == CALL_SYNC_SEND;
    stop->amid_records = call->met.senders.count > 0;
    if (!habit)
        return;
    memcpy(stop->passed, habit->entered, sizeof stop->passed);
    stop->amid_records |=
        (stop->only_sends || kind == CALL_SEND_RECV) && habit->sends && !call->met.sends;
    if (!habit->varies) {
        stop->senders = habit->senders;
        stop->communicator = habit->communicator;
    }
}

static void conclude(struct examining *examining)
{
    struct stop *stop = examining->stop;
    const struct open_call *call = &examining->call;
    int64_t since = call->enter;
    const uint64_t *shortest = map_find(&examining->stays, stop->spot);
    stop->shortest_stay = shortest ? (int64_t)(*shortest - 1) : NO_TIME;
    stop->in_library = call->depth;
    if (stop->state == STOP_BUSY && call->depth)
        stop->state = state_in(trace_call(examining->trace, call->name));
    if (stop->state == STOP_MESSAGE || stop->state == STOP_COLLECTIVE) {
        stop->call = call->name;
        infer_partners(examining);
    } else if (stop->state == STOP_BUSY && examining->polls >= LEAST_POLLS) {
        stop->state = STOP_MESSAGE;
        stop->call = examining->poll;
        since = examining->polling_since;
    }
    if (stop->time != NO_TIME && stop->state != STOP_BUSY && stop->state != STOP_FINISHED)
        stop->waited = MAX(subtract_saturating(stop->time, since), 0);
}

int stop_examine(struct stop *stop, const struct timeline *timeline, size_t rank_count,
                 struct error *err)
{
    struct examining examining = {timeline->trace, rank_count, stop};
    struct cursor cursor;
    cursor_open(&cursor, timeline, stop->worker);
    int status = 0;
    while (!examining.failed && (status = cursor_next(&cursor, err)) > 0)
        for (size_t i = 0; i < cursor.batch.count && !examining.failed; i++)
            if (cursor.batch.items[i].position < stop->position)
                take_event(&examining, &cursor.batch.items[i]);
    cursor_close(&cursor);
    conclude(&examining);
    free(examining.paths.items);
    free(examining.habits.items);
    map_release(&examining.habit_at);
    map_release(&examining.stays);
    return examining.failed ? FAIL_MEMORY(err) : MIN(status, 0);
}

/* False if the stop has too many peers to know. */
static bool counts_with(const struct stop *stop, uint32_t peer, uint64_t *counts)
{
    const uint64_t *found = map_find(&stop->messages, peer);
    *counts = found ? *found : 0;
    return !stop->uncounted && (found || stop->messages.count < MOST_COUNTED_PEERS);
}

int64_t messages_in_flight(const struct stop *sender, const struct stop *receiver)
{
    uint64_t sent, received;
    if (!counts_with(sender, receiver->rank, &sent) ||
        !counts_with(receiver, sender->rank, &received))
        return 0;
    return (int64_t)(sent >> 32) - (int64_t)(uint32_t)received;
}

void stop_release(struct stop *stop)
{
    map_release(&stop->messages);
}
