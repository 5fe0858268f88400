#include "formats/chrome/derive/match.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/number.h"
#include "formats/chrome/derive/groups.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Times that differ by less than this part of a step could not hide a culprit. */
    SLACKS_IN_A_STEP = 20,
    SENDS_TRIED = 64 /* on each side of a receive's end */
};

static uint64_t step_of(const struct job_rank *rank, const struct operation *operation)
{
    return operation->step == NO_STEP ? UINT64_MAX
                                      : (uint64_t)rank->steps.items[operation->step].number;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/*
 * The ranks finish a step's last operation at about the same time. `ends` has that time by step,
 * from the first rank that had the step.
 */
static bool estimate_clock(struct job_rank *rank, struct map *ends)
{
    const struct operation *operations = rank->operations.items;
    const size_t count = rank->operations.count;
    ARRAY(int64_t) gaps = {0};
    bool failed = false;
    for (size_t i = 0; !failed && i < count; i++) {
        if (i + 1 < count && operations[i + 1].step == operations[i].step)
            continue;
        const uint64_t *known = map_find(ends, step_of(rank, &operations[i]));
        uint64_t *end = known ? NULL : map_put(ends, step_of(rank, &operations[i]));
        if (end)
            *end = (uint64_t)operations[i].end;
        failed = known ? !ARRAY_PUSH(&gaps, operations[i].end - (int64_t)*known) : !end;
    }
    array_sort(gaps.items, gaps.count, sizeof *gaps.items, compare_times);
    rank->offset = gaps.count ? gaps.items[gaps.count / 2] : 0;
    if (count)
        rank->slack = MAX(operations[count - 1].end - operations[0].start, 0) /
                      (int64_t)(rank->steps.count ? rank->steps.count : count) / SLACKS_IN_A_STEP;
    free(gaps.items);
    return !failed;
}

/* A message's end whose peer is not recorded. */
struct loose_end {
    double time; /* when it was done */
    struct operation *operation;
    const struct job_rank *rank;
};

static int compare_loose_ends(const void *left, const void *right)
{
    const struct loose_end *a = left, *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->operation, b->operation);
}

/* NULL if no send of the same step ends near enough. */
static const struct loose_end *find_sender(const struct loose_end *ends, size_t count, size_t at)
{
    const struct loose_end *receive = &ends[at], *best = NULL;
    double nearest = (double)receive->rank->slack;
    for (size_t i = at - MIN(at, SENDS_TRIED); i < MIN(count, at + SENDS_TRIED); i++) {
        const struct description *what = &ends[i].operation->what;
        const double distance = fabs(ends[i].time - receive->time);
        if (what->pattern == PATTERN_SEND && what->peer == NO_PEER &&
            ends[i].rank != receive->rank && distance <= nearest &&
            step_of(ends[i].rank, ends[i].operation) ==
                step_of(receive->rank, receive->operation)) {
            best = &ends[i];
            nearest = distance;
        }
    }
    return best;
}

static void pair_up(const struct loose_end *send, const struct loose_end *receive)
{
    send->operation->what.peer = receive->rank->number;
    receive->operation->what.peer = send->rank->number;
    send->operation->guessed = receive->operation->guessed = true;
}

/* Pairs the loose ends; or, if `found` is given, only counts the receives that have a sender. */
static bool find_senders(const struct job *job, bool shifted, size_t *found)
{
    ARRAY(struct loose_end) ends = {0};
    bool failed = false;
    for (size_t r = 0; r < job->ranks.count; r++) {
        const struct job_rank *rank = &job->ranks.items[r];
        for (size_t i = 0; i < rank->operations.count; i++) {
            struct operation *operation = &rank->operations.items[i];
            const double time = (double)operation->end - (shifted ? (double)rank->offset : 0);
            if (operation_is_message(operation) && operation->what.peer == NO_PEER)
                failed |= !ARRAY_PUSH(&ends, (struct loose_end){time, operation, rank});
        }
    }
    array_sort(ends.items, ends.count, sizeof *ends.items, compare_loose_ends);
    for (size_t i = 0; i < ends.count; i++) {
        const bool receives = ends.items[i].operation->what.pattern == PATTERN_RECV;
        const struct loose_end *send = receives ? find_sender(ends.items, ends.count, i) : NULL;
        if (send && found)
            ++*found;
        else if (send)
            pair_up(send, &ends.items[i]);
    }
    free(ends.items);
    return !failed;
}

/*
 * gloo records no peers. Its send is done when the receive is, so the nearest end is taken: on the
 * clocks as they are or without their offsets, whichever explains more.
 */
static bool infer_peers(const struct job *job)
{
    size_t as_recorded = 0, shifted = 0;
    return find_senders(job, false, &as_recorded) && find_senders(job, true, &shifted) &&
           find_senders(job, shifted > as_recorded, NULL);
}

/* The parts of one collective or message that have been seen. */
struct instance {
    size_t count;
    uint32_t name;
    bool differs, doubtful;
    double last_start[2], first_end[2]; /* on the ranks' clocks, and without their offsets */
};

struct matching {
    struct job *job;
    struct trace *trace;
    struct memberships members;
    ARRAY(struct instance) instances;
    struct map instance_at;   /* from a key to an index + 1 */
    struct map counts;        /* of one rank: how many it has had in a group and step */
    struct map communicators; /* from a group to an index */
};

/* NULL if memory is out. Each rank's operations must be asked for in order. */
static struct instance *instance_of(struct matching *matching, const struct job_rank *rank,
                                    const struct operation *operation)
{
    const struct description *what = &operation->what;
    uint64_t key = hash_u64(what->group, operation->on_device);
    if (operation_is_message(operation))
        key = what->pattern == PATTERN_SEND ? (uint64_t)rank->number << 32 | what->peer
                                            : (uint64_t)what->peer << 32 | rank->number;
    if (operation_is_message(operation) || what->sequence == NO_SEQUENCE) {
        key = hash_u64(key, step_of(rank, operation));
        uint64_t *count = map_put(&matching->counts, key);
        if (!count)
            return NULL;
        key = hash_u64(key, (*count)++);
    } else {
        key = hash_u64(~key, (uint64_t)what->sequence);
    }
    uint64_t *index = map_put(&matching->instance_at, key);
    const struct instance fresh = {
        0, operation->name, .last_start = {-INFINITY, -INFINITY}, {INFINITY, INFINITY}};
    if (!index || (!*index && !ARRAY_PUSH(&matching->instances, fresh)))
        return NULL;
    *index = *index ? *index : matching->instances.count;
    return &matching->instances.items[*index - 1];
}

static void count_in(struct matching *matching, const struct job_rank *rank,
                     struct operation *operation, struct instance *instance)
{
    (void)matching;
    instance->count++;
    instance->differs |= !operation_is_message(operation) && operation->name != instance->name;
    instance->doubtful |= operation->guessed ||
                          (operation->step == NO_STEP && operation->what.sequence == NO_SEQUENCE);
    for (int shifted = 0; shifted < 2 && operation->what.pattern == PATTERN_ALL; shifted++) {
        const double offset = shifted ? (double)rank->offset : 0;
        instance->last_start[shifted] =
            fmax(instance->last_start[shifted], (double)operation->start - offset);
        instance->first_end[shifted] = fmin(instance->first_end[shifted],
                                            (double)operation->end - offset + (double)rank->slack);
    }
}

static bool add_communicator(struct matching *matching, uint64_t group)
{
    struct trace *trace = matching->trace;
    struct communicator communicator = {trace->members.count};
    const size_t first = memberships_find(&matching->members, group, &communicator.count);
    for (size_t i = first; i < first + communicator.count; i++)
        if (!ARRAY_PUSH(&trace->members,
                        matching->job->ranks.items[matching->members.items[i].rank].number))
            return false;
    uint64_t *index = map_put(&matching->communicators, group);
    if (index)
        *index = trace->communicators.count;
    return index && ARRAY_PUSH(&trace->communicators, communicator);
}

static void judge(struct matching *matching, const struct job_rank *rank,
                  struct operation *operation, struct instance *instance)
{
    (void)rank;
    size_t size = 2;
    if (!operation_is_message(operation)) {
        memberships_find(&matching->members, operation->what.group, &size);
        operation->communicator =
            (uint32_t)*map_find(&matching->communicators, operation->what.group);
    }
    const bool together = instance->last_start[0] <= instance->first_end[0] ||
                          instance->last_start[1] <= instance->first_end[1];
    operation->matched =
        instance->count == size && !instance->differs && (together || !instance->doubtful);
}

typedef void part_visitor(struct matching *matching, const struct job_rank *rank,
                          struct operation *operation, struct instance *instance);

static bool visit_parts(struct matching *matching, part_visitor *visit)
{
    for (size_t r = 0; r < matching->job->ranks.count; r++) {
        const struct job_rank *rank = &matching->job->ranks.items[r];
        map_clear(&matching->counts);
        for (size_t i = 0; i < rank->operations.count; i++) {
            struct operation *operation = &rank->operations.items[i];
            if (operation_is_message(operation) ? operation->what.peer == NO_PEER
                                                : operation->what.group == NO_GROUP)
                continue;
            struct instance *instance = instance_of(matching, rank, operation);
            if (!instance)
                return false;
            visit(matching, rank, operation, instance);
        }
    }
    return true;
}

/* A group's members are the ranks that are seen in it. */
static bool list_groups(struct matching *matching)
{
    struct memberships *members = &matching->members;
    for (size_t r = 0; r < matching->job->ranks.count; r++) {
        const struct job_rank *rank = &matching->job->ranks.items[r];
        map_clear(&matching->counts);
        for (size_t i = 0; i < rank->operations.count; i++) {
            const uint64_t group = rank->operations.items[i].what.group;
            if (operation_is_message(&rank->operations.items[i]) || group == NO_GROUP ||
                map_find(&matching->counts, group))
                continue;
            if (!map_put(&matching->counts, group) ||
                !ARRAY_PUSH(members, (struct membership){group, r}))
                return false;
        }
    }
    memberships_sort(members);
    for (size_t i = 0; i < members->count; i++)
        if ((!i || members->items[i].group != members->items[i - 1].group) &&
            !add_communicator(matching, members->items[i].group))
            return false;
    return true;
}

bool match_operations(struct job *job, struct trace *trace)
{
    struct map ends = {0};
    bool done = true;
    for (size_t r = 0; done && r < job->ranks.count; r++)
        done = estimate_clock(&job->ranks.items[r], &ends);
    map_release(&ends);
    struct matching matching = {job, trace};
    done = done && groups_infer(job) && infer_peers(job) && list_groups(&matching) &&
           visit_parts(&matching, count_in) && visit_parts(&matching, judge);
    free(matching.members.items);
    free(matching.instances.items);
    map_release(&matching.instance_at);
    map_release(&matching.counts);
    map_release(&matching.communicators);
    return done;
}

/* False if the event says nothing of such an operation. */
static bool fill_in(const struct operation *operation, struct event *event)
{
    const struct description *what = &operation->what;
    const bool begins = event->link == LINK_JOIN;
    if (event->kind != EVENT_LINK) {
        event->flow = 0;
        return true;
    }
    if (!operation_is_message(operation)) {
        if (begins) {
            event->channel = operation->communicator + 1;
            event->peer = NO_ROOT;
            event->tag = what->pattern == PATTERN_ALL ? CALL_ALL_TO_ALL : CALL_SOME_TO_SOME;
            event->bytes = what->bytes;
        }
        return true;
    }
    const bool sends = what->pattern == PATTERN_SEND;
    if (begins != sends)
        return sends;
    event->kind = sends ? EVENT_SEND : EVENT_RECV;
    event->peer = what->peer;
    event->bytes = what->bytes;
    if (!sends)
        event->flow = 1 + (uint64_t)MAX(subtract_saturating(event->time, operation->start), 0);
    return true;
}

void match_fill_in(const struct job_rank *rank, struct events *events, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < events->count; i++) {
        struct event event = events->items[i];
        const uint64_t index = event.flow - 1;
        if (!event.flow ||
            (index < rank->operations.count && rank->operations.items[index].matched &&
             fill_in(&rank->operations.items[index], &event)))
            events->items[kept++] = event;
    }
    events->count = kept;
}

uint64_t match_hash(const struct job_rank *rank)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < rank->operations.count; i++) {
        const struct operation *one = &rank->operations.items[i];
        const int64_t facts[] = {one->matched,      one->communicator, one->what.peer,
                                 one->what.pattern, one->what.bytes,   one->start};
        hash = hash_bytes(hash, facts, sizeof facts);
    }
    return hash;
}
