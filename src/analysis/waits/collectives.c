#include "analysis/waits/collectives.h"

#include "analysis/waits/threads.h"

#include "base/clock.h"

#include <assert.h>
#include <stdlib.h>

/* How far apart two clocks may be that are taken to agree. */
#define CLOCK_SLACK (MILLISECOND / 10)

struct arrival {
    struct path_lengths lengths;
    int64_t time; /* without its rank's clock offset */
    uint32_t rank;
    struct sync_call call;
};

struct operation {
    uint64_t key;
    enum call_kind kind;
    bool by_timing; /* who waits for whom is not known */
    bool all_wait;  /* for the last; known once all have arrived */
    uint32_t size, departed;
    uint32_t root; /* an index into the ranks, or NO_RANK */
    ARRAY(struct arrival) arrivals;
    struct arrival all;       /* the longest paths, with the last arrival's time and call */
    struct arrival from_root; /* its `rank` is NO_RANK until the root has arrived */
    int64_t last_since_start; /* the last arrival, if each rank's start is the same moment */
    size_t sorted;            /* so many arrivals are in order, each with the longest paths yet */
    uint32_t name;
    struct operation *next_free;
};

static bool is_rooted(const struct operation *operation)
{
    return !operation->by_timing && operation->kind != CALL_ALL_TO_ALL;
}

/* How many of a communicator's members are walked. `communicator` is an index + 1, or 0 for all. */
static int count_members(struct walk *walk, uint32_t communicator, uint32_t *size,
                         struct error *err)
{
    *size = (uint32_t)walk->rank_count;
    if (!communicator)
        return 0;
    uint64_t *known = map_put(&walk->sizes, communicator);
    if (!known)
        return FAIL_MEMORY(err);
    if (!*known) {
        *known = 1;
        const struct communicator *group = &walk->trace->communicators.items[communicator - 1];
        for (size_t i = 0; i < group->count; i++)
            *known += walk_find_rank(walk, walk->trace->members.items[group->first + i]) != NO_RANK;
    }
    *size = (uint32_t)(*known - 1);
    return 0;
}

static struct operation *new_operation(struct walk *walk)
{
    struct operation *operation = walk->free_operation;
    if (operation) {
        walk->free_operation = operation->next_free;
        return operation;
    }
    if (!ARRAY_RESERVE(&walk->all_operations, 1) || !(operation = calloc(1, sizeof *operation)))
        return NULL;
    walk->all_operations.items[walk->all_operations.count++] = operation;
    return operation;
}

/* The operation that is this rank's next on the communicator. `model` is for a new one. */
static struct operation *next_operation(struct walk *walk, size_t rank, uint32_t communicator,
                                        struct operation *model)
{
    uint64_t *sequence = map_put(&walk->sequences, (uint64_t)communicator << 32 | rank);
    if (!sequence)
        return NULL;
    model->key = (uint64_t)communicator << 32 | (uint32_t)(*sequence)++;
    uint64_t *slot = map_put(&walk->operations, model->key);
    if (!slot)
        return NULL;
    if (!*slot) {
        struct operation *operation = new_operation(walk);
        if (!operation)
            return NULL;
        model->arrivals = operation->arrivals;
        model->arrivals.count = 0;
        *operation = *model;
        *slot = (uintptr_t)operation;
    }
    return (struct operation *)(uintptr_t)*slot; /* NOLINT(performance-no-int-to-ptr): a map */
}

static void raise_arrival(struct arrival *largest, const struct arrival *other)
{
    path_lengths_raise(&largest->lengths, &other->lengths);
    if (other->time > largest->time) {
        largest->time = other->time;
        largest->call = other->call;
    }
}

static void wake_members(struct walk *walk, const struct operation *operation)
{
    for (size_t i = 0; i < operation->arrivals.count; i++) {
        struct rank *member = &walk->ranks[operation->arrivals.items[i].rank];
        if (member->completion.operation == operation)
            walk_wake(walk, member);
    }
}

/* Call it when all have arrived. */
static int report(struct walk *walk, struct operation *operation, struct error *err)
{
    walk->sync_members.count = 0;
    operation->all_wait = !is_rooted(operation);
    for (size_t i = 0; i < operation->arrivals.count; i++) {
        const struct sync_call call = operation->arrivals.items[i].call;
        if (operation->by_timing && call.leave + CLOCK_SLACK < operation->all.call.enter)
            operation->all_wait = false;
        if (!ARRAY_PUSH(&walk->sync_members, (struct sync_member){call, call.enter}))
            return FAIL_MEMORY(err);
    }
    const struct sync_operation whole = {.members = walk->sync_members.items,
                                         .count = walk->sync_members.count,
                                         .group = (uint32_t)(operation->key >> 32),
                                         .name = operation->name,
                                         .sequence = (uint64_t)(uint32_t)operation->key + 1,
                                         .bytes = UNKNOWN_BYTES,
                                         .all_wait = operation->all_wait};
    return sync_log_collective(walk->syncs, &whole, err);
}

static int arrive(struct walk *walk, struct rank *rank, struct operation *operation,
                  struct error *err)
{
    struct thread *thread = rank->completion.thread;
    if (thread_publish(walk, thread, err) < 0)
        return error_code(err);
    const struct arrival arrival = {thread->lengths, thread->call.enter - rank->clock_offset,
                                    (uint32_t)(rank - walk->ranks), sync_call_of(&thread->call)};
    if (!ARRAY_PUSH(&operation->arrivals, arrival))
        return FAIL_MEMORY(err);
    raise_arrival(&operation->all, &arrival);
    operation->last_since_start =
        MAX(operation->last_since_start, thread->call.enter - rank->start);
    if (operation->name != thread->call.name)
        walk->stats.mismatched += walk_can_check(walk, thread->call.leave);
    const bool is_source = arrival.rank == operation->root && operation->kind == CALL_ONE_TO_ALL;
    if (is_source)
        operation->from_root = arrival;
    if (is_source || operation->arrivals.count == operation->size)
        wake_members(walk, operation);
    rank->completion.operation = operation;
    return operation->arrivals.count == operation->size ? report(walk, operation, err) : 0;
}

int collective_arrive(struct walk *walk, struct rank *rank, const struct walk_event *leave,
                      struct error *err)
{
    const struct call *call = &rank->completion.thread->call;
    const size_t known = walk->trace->communicators.count;
    const uint32_t communicator = known && !leave->is_cut ? leave->channel : 0;
    if (known && (!communicator || communicator > known)) {
        walk->stats.unrecorded += !leave->is_cut;
        return 0;
    }
    struct operation model = {.kind = call->kind,
                              .name = call->name,
                              .by_timing = !known || call->kind == CALL_SOME_TO_SOME,
                              .all.time = INT64_MIN,
                              .from_root.rank = NO_RANK,
                              .last_since_start = INT64_MIN};
    model.root = is_rooted(&model) ? walk_find_rank(walk, leave->peer) : NO_RANK;
    if (is_rooted(&model) && leave->peer == NO_ROOT) {
        walk->stats.unrecorded++;
        return 0;
    }
    if (count_members(walk, communicator, &model.size, err) < 0)
        return error_code(err);
    if (model.size <= 1 || !walk_admit(walk, &walk->in_flight))
        return 0;
    walk->stats.collectives++;
    walk->stats.threads_communicate |= rank->threads_communicate;
    struct operation *operation =
        next_operation(walk, (size_t)(rank - walk->ranks), communicator, &model);
    return operation ? arrive(walk, rank, operation, err) : FAIL_MEMORY(err);
}

static int by_time(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->rank, b->rank);
}

/* Stands for all that have arrived by `time`; NULL if none has. */
static const struct arrival *arrived_by(struct operation *operation, int64_t time)
{
    struct arrival *arrivals = operation->arrivals.items;
    if (operation->sorted != operation->arrivals.count) {
        operation->sorted = operation->arrivals.count;
        array_sort(arrivals, operation->sorted, sizeof *arrivals, by_time);
        for (size_t i = 1; i < operation->sorted; i++)
            path_lengths_raise(&arrivals[i].lengths, &arrivals[i - 1].lengths);
    }
    size_t at;
    BISECT(at, operation->sorted, arrivals[at].time <= time);
    return at ? &arrivals[at - 1] : NULL;
}

/*
 * Clocks may be apart, so a rank has left early only if it seems so both on the clocks as they are
 * and with the tracer's sync marks laid on each other.
 */
static const struct arrival *source_by_timing(struct walk *walk, const struct rank *rank,
                                              struct operation *operation, const struct call *call)
{
    const int64_t left = call->leave - rank->clock_offset + CLOCK_SLACK;
    const bool after_all =
        operation->all.time <= left ||
        (rank->has_mark && operation->last_since_start <= call->leave - rank->start + CLOCK_SLACK);
    if (after_all && operation->arrivals.count >= operation->size) {
        check_order(walk, operation->all.time, left);
        return &operation->all;
    }
    walk->stats.guessed += walk_can_check(walk, call->leave);
    return arrived_by(operation, left);
}

static void depart(struct walk *walk, struct rank *rank, struct operation *operation)
{
    rank->completion.operation = NULL;
    rank->forced = false;
    if (++operation->departed < operation->size || operation->departed < operation->arrivals.count)
        return;
    assert(walk->in_flight >= operation->arrivals.count);
    walk->in_flight -= operation->arrivals.count;
    map_remove(&walk->operations, operation->key);
    operation->next_free = walk->free_operation;
    walk->free_operation = operation;
}

int collective_leave(struct walk *walk, struct rank *rank, struct error *err)
{
    struct operation *operation = rank->completion.operation;
    struct thread *thread = rank->completion.thread;
    const struct call *call = &thread->call;
    const bool is_root = operation->root == (uint32_t)(rank - walk->ranks);

    const struct arrival *source = &operation->all;
    bool ready = operation->arrivals.count >= operation->size;
    if (is_rooted(operation) && operation->kind == CALL_ONE_TO_ALL) {
        source = is_root || operation->root == NO_RANK ? NULL : &operation->from_root;
        ready = operation->from_root.rank != NO_RANK;
    } else if (is_rooted(operation) && !is_root) {
        source = NULL;
    }
    if (source && !ready && !rank->forced && !walk->stats.overflowed) {
        rank->blocked = operation->by_timing ? BLOCKED_MAYBE : BLOCKED_SURELY;
        return 1;
    }
    if (operation->by_timing) {
        source = source_by_timing(walk, rank, operation, call);
    } else if (source && !ready) {
        walk->stats.mismatched += walk_can_check(walk, call->leave);
        source = NULL;
    } else if (source) {
        check_order(walk, source->time, call->leave - rank->clock_offset);
    }
    if (source) {
        thread_receive(thread, &source->lengths);
        if (wait_add(walk, WAIT_COLLECTIVE, call, source->call.worker,
                     wait_length(rank, call, source->time + rank->clock_offset), err) < 0 ||
            (!operation->all_wait &&
             sync_log_pair(walk->syncs, sync_call_of(call), source->call, false, err) < 0))
            return error_code(err);
    }
    depart(walk, rank, operation);
    return 0;
}

void collectives_finish(struct walk *walk)
{
    if (!walk->stats.cut_short)
        walk->stats.mismatched += walk->operations.count;
}

void collectives_release(struct walk *walk)
{
    for (size_t i = 0; i < walk->all_operations.count; i++) {
        free(walk->all_operations.items[i]->arrivals.items);
        free(walk->all_operations.items[i]);
    }
    free(walk->all_operations.items);
    map_release(&walk->sequences);
    map_release(&walk->operations);
    map_release(&walk->sizes);
}
