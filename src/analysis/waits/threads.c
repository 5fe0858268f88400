#include "analysis/waits/threads.h"

#include "analysis/waits/dependencies/collectives.h"
#include "analysis/waits/dependencies/completion.h"
#include "analysis/waits/dependencies/messages.h"
#include "analysis/waits/dependencies/overlaps.h"
#include "analysis/waits/dependencies/probes.h"
#include "analysis/waits/dependencies/receivers.h"
#include "analysis/waits/dependencies/tasks.h"
#include "analysis/waits/dependencies/team.h"

#include <assert.h>

static uint32_t innermost(const struct thread *thread)
{
    return thread->stack.count ? thread->stack.items[thread->stack.count - 1].name : STRTAB_NONE;
}

int thread_publish(struct walk *walk, struct thread *thread, struct error *err)
{
    if (!thread->pending.count)
        return 0;
    return path_log_append(&walk->path_log, &thread->lengths.link, thread->worker, &thread->pending,
                           err);
}

int thread_arrival(struct walk *walk, const struct rank *rank, struct thread *thread,
                   struct arrival *arrival, struct error *err)
{
    const int status = thread_publish(walk, thread, err);
    *arrival = (struct arrival){thread->lengths, thread->call.enter - rank->clock_offset,
                                (uint32_t)(rank - walk->ranks), sync_call_of(&thread->call)};
    return status;
}

void thread_receive(struct thread *thread, const struct path_lengths *lengths)
{
    const int64_t process = thread->lengths.process;
    thread_join(thread, lengths);
    thread->lengths.process = process;
}

void thread_join(struct thread *thread, const struct path_lengths *lengths)
{
    if (lengths->path > thread->lengths.path)
        thread->pending.count = 0;
    path_lengths_raise(&thread->lengths, lengths);
}

int thread_work(struct walk *walk, const struct rank *rank, struct thread *thread, int64_t start,
                int64_t end, struct error *err)
{
    start = MAX(start, rank->from);
    end = MIN(end, rank->to);
    if (end <= start)
        return 0;
    struct path_lengths *lengths = &thread->lengths;
    thread->useful += end - start;
    lengths->path = add_saturating(lengths->path, end - start);
    lengths->process = add_saturating(lengths->process, end - start);
    lengths->outside = add_saturating(lengths->outside, end - start);
    const uint32_t name = innermost(thread);
    if (name != STRTAB_NONE && trace_call(walk->trace, name).kind == CALL_WAITING)
        call_sum_add(&walk->stats.blocked, name, end - start);
    while (!pending_work_add(&thread->pending, name, start, end))
        if (thread_publish(walk, thread, err) < 0)
            return error_code(err);
    return 0;
}

/* Accounts for the time up to `now` by the thread's mode. */
static int account(struct walk *walk, const struct rank *rank, struct thread *thread, int64_t now,
                   struct error *err)
{
    const int64_t since = thread->since;
    assert(since <= now);
    if (thread->mode == MODE_IDLE)
        return 0; /* `since` stays, for team.c may yet find that the gap was work */
    thread->since = now;
    return thread->mode == MODE_USEFUL ? thread_work(walk, rank, thread, since, now, err) : 0;
}

static void begin_call(struct thread *thread, const struct walk_event *event, enum call_kind kind)
{
    probes_update(thread, kind, event->time);
    thread->quiet_since = thread->call.leave;
    thread->call = (struct call){.enter = event->time,
                                 .leave = event->time,
                                 .worker = thread->worker,
                                 .name = event->name,
                                 .caller = innermost(thread),
                                 .kind = kind};
    thread->has_records = thread->has_receives = thread->has_links = false;
    thread->sends_done = (struct period){INT64_MAX, INT64_MIN};
    thread->partners.count = 0;
}

/* Not the calls that MPI makes to itself, nor each worker's copy of one region. */
static bool is_counted(enum call_kind kind, enum mode outer)
{
    return kind != CALL_WORK && (outer != MODE_COMMUNICATING || kind == CALL_TRACER_BARRIER) &&
           (outer != MODE_IDLE || kind != CALL_PARALLEL_REGION);
}

static void count_call(struct walk *walk, const struct rank *rank, const struct thread *thread,
                       enum call_kind kind, int64_t time)
{
    if (time >= rank->to || !is_counted(kind, thread->mode))
        return;
    walk->stats.entered[kind]++;
    walk->stats.entered_within[kind] += time >= rank->from;
}

/* Whether the thread, while it polls, reaches an edge of one of the program's functions. */
static bool is_function(const struct walk *walk, const struct thread *thread, uint32_t name)
{
    return (thread->paused.count || call_polls(thread->call.kind)) && thread->mode == MODE_USEFUL &&
           trace_call(walk->trace, name).kind == CALL_WORK;
}

static int enter(struct walk *walk, struct rank *rank, struct thread *thread,
                 const struct walk_event *event, struct error *err)
{
    const enum call_kind kind = walk->call_kinds[event->name];
    const bool by_time = thread->mode != MODE_COMMUNICATING && overlaps_apply(walk, kind);
    if (by_time && walk_is_early(walk, rank, 0))
        return 1;
    /* As for the workers, the time up to a region's first timer goes to starting the team. */
    if (thread->is_forking && kind == CALL_WORK)
        thread->since = event->time;
    thread->is_forking = false;
    if (account(walk, rank, thread, event->time, err) < 0)
        return error_code(err);
    count_call(walk, rank, thread, kind, event->time);
    if (kind == CALL_TASK_WAIT)
        thread->out_of_tasks = event->time;

    const enum mode outer = thread->mode;
    if (is_function(walk, thread, event->name) &&
        probes_reach_function(walk, rank, thread, err) < 0)
        return error_code(err);
    if (kind == CALL_FINALIZE && outer != MODE_COMMUNICATING) {
        rank->done = true;
    } else if (kind == CALL_TRACER_PAUSE) {
        thread->mode = outer == MODE_USEFUL ? MODE_RUNTIME : outer;
    } else if (outer != MODE_COMMUNICATING && (kind != CALL_WORK || outer == MODE_IDLE)) {
        if (team_enter(walk, rank, thread, kind, event, err) < 0)
            return error_code(err);
        if (call_communicates(kind)) {
            begin_call(thread, event, kind);
            thread->mode = MODE_COMMUNICATING;
            rank->threads_communicate |= thread->kind != THREAD_MAIN;
        }
        if (by_time && overlaps_enter(walk, rank, thread, err) < 0)
            return error_code(err);
    }
    return ARRAY_PUSH(&thread->stack, (struct open_call){event->name, outer}) ? 0
                                                                              : FAIL_MEMORY(err);
}

static int leave(struct walk *walk, struct rank *rank, struct thread *thread,
                 const struct walk_event *event, struct error *err)
{
    assert(thread->stack.count && innermost(thread) == event->name);
    const struct open_call open = thread->stack.items[thread->stack.count - 1];
    const enum call_kind kind = walk->call_kinds[open.name];
    if (kind == CALL_TRACER_PAUSE && open.outer != MODE_IDLE)
        call_sum_count(
            &walk->stats.pauses, rank,
            &(struct call){.enter = thread->since, .leave = event->time, .name = open.name});
    if (account(walk, rank, thread, event->time, err) < 0)
        return error_code(err);
    if (thread->mode == MODE_COMMUNICATING && open.outer != MODE_COMMUNICATING) {
        const int status = complete_call(walk, rank, thread, event, err);
        if (status)
            return status;
    }
    if (is_function(walk, thread, open.name) && probes_reach_function(walk, rank, thread, err) < 0)
        return error_code(err);
    thread->stack.count--;
    thread->is_forking = false;
    thread->mode = open.outer;
    if ((kind == CALL_TASK || kind == CALL_TASK_WAIT) &&
        tasks_leave(walk, rank, thread, open.name, innermost(thread), err) < 0)
        return error_code(err);
    if (event->time < MIN(rank->from, rank->to) && is_counted(kind, open.outer))
        walk->stats.left_before[kind]++;
    if (open.outer == MODE_COMMUNICATING ||
        (kind != CALL_PARALLEL_REGION && kind != CALL_TEAM_BARRIER && kind != CALL_IMPLICIT_TASK))
        return 0;
    return team_leave(walk, rank, thread, kind, err);
}

/* Takes a message or a link of the thread's present call. */
static int add_to_call(struct walk *walk, struct rank *rank, struct thread *thread,
                       const struct walk_event *event, struct error *err)
{
    if (event->kind != EVENT_LINK)
        return messages_record(walk, rank, thread, event, err);
    thread->has_links = true;
    if (event->link == LINK_JOIN)
        return collective_join(walk, rank, thread, event, err);
    if (event->link == LINK_PARTNER) {
        const uint32_t partner = walk_find_rank(walk, event->peer);
        return partner == NO_RANK || ARRAY_PUSH(&thread->partners, partner) ? 0 : FAIL_MEMORY(err);
    }
    if (!collective_mark_complete(rank, event->flow))
        receivers_mark_complete(rank, thread, event);
    return 0;
}

/* A record outside any call that communicates is a call of its own, which takes no time. */
static int take_record(struct walk *walk, struct rank *rank, struct thread *thread,
                       const struct walk_event *event, struct error *err)
{
    if (thread->mode == MODE_COMMUNICATING)
        return add_to_call(walk, rank, thread, event, err);
    if (!rank->completion.stage) {
        if (account(walk, rank, thread, event->time, err) < 0)
            return error_code(err);
        begin_call(thread, event, CALL_COMMUNICATION);
        if (add_to_call(walk, rank, thread, event, err) < 0)
            return error_code(err);
    }
    return complete_call(walk, rank, thread, event, err);
}

int thread_take(struct walk *walk, struct rank *rank, struct thread *thread,
                const struct walk_event *event, struct error *err)
{
    switch (event->kind) {
    case EVENT_ENTER:
        return enter(walk, rank, thread, event, err);
    case EVENT_LEAVE:
        return leave(walk, rank, thread, event, err);
    case EVENT_SEND:
    case EVENT_RECV:
        return take_record(walk, rank, thread, event, err);
    case EVENT_LINK:
        if (event->link < LINK_TASK_CREATE)
            return take_record(walk, rank, thread, event, err);
        return account(walk, rank, thread, event->time, err) < 0
                   ? error_code(err)
                   : tasks_take(walk, rank, thread, event, err);
    default:
        if (event->kind == EVENT_MARK)
            count_call(walk, rank, thread, walk->call_kinds[event->name], event->time);
        /* Outside every call, only such events show that the thread is still alive. */
        return thread->stack.count ? 0 : account(walk, rank, thread, event->time, err);
    }
}
