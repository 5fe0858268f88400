#include "analysis/waits/threads.h"

#include "analysis/waits/collectives.h"
#include "analysis/waits/messages.h"
#include "analysis/waits/team.h"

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
    while (!pending_work_add(&thread->pending, innermost(thread), start, end))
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
    const bool probed = thread->call.kind == CALL_PROBE || thread->call.kind == CALL_MATCHED_PROBE;
    /* Between a probe and its receive, programs ask for the message's size. */
    if (probed || thread->call.kind != CALL_COMMUNICATION)
        thread->probe = probed ? thread->call : (struct call){0};
    thread->call = (struct call){.enter = event->time,
                                 .leave = event->time,
                                 .worker = thread->worker,
                                 .name = event->name,
                                 .caller = innermost(thread),
                                 .kind = kind};
    thread->has_records = false;
}

/* Everything is published before anything is waited for, so that an exchange cannot deadlock. */
static int begin_completion(struct walk *walk, struct rank *rank, struct thread *thread,
                            const struct walk_event *event, struct error *err)
{
    struct call *call = &thread->call;
    call->leave = event->time;
    rank->completion = (struct completion){.stage = COMPLETION_RECEIVES, .thread = thread};
    if (!event->is_cut)
        (thread->has_records ? walk->stats.with_records
                             : walk->stats.without_records)[call->kind]++;
    if (messages_send(walk, rank, thread, err) < 0 ||
        (call_is_blocking_collective(call->kind) && collective_arrive(walk, rank, event, err) < 0))
        return error_code(err);

    const int64_t length = wait_length(rank, call, INT64_MAX);
    thread->communication += length;
    thread->lengths.outside = add_saturating(thread->lengths.outside, length);
    walk->call_times[call->name] = add_saturating(walk->call_times[call->name], length);
    return 0;
}

static int end_call(struct walk *walk, struct rank *rank, struct thread *thread,
                    const struct walk_event *event, struct error *err)
{
    struct completion *completion = &rank->completion;
    if (completion->stage == COMPLETION_NOT_BEGUN &&
        begin_completion(walk, rank, thread, event, err) < 0)
        return error_code(err);
    if (completion->stage == COMPLETION_RECEIVES) {
        const int status = thread->transfers.count ? messages_receive(walk, rank, err) : 0;
        if (status)
            return status;
        completion->stage = COMPLETION_COLLECTIVE;
    }
    if (completion->stage == COMPLETION_COLLECTIVE) {
        const int status = completion->operation ? collective_leave(walk, rank, err) : 0;
        if (status)
            return status;
        completion->stage = COMPLETION_SYNC_SEND;
    }
    if (completion->sync_send && !rank->forced) {
        rank->blocked = BLOCKED_MAYBE;
        return 1;
    }
    rank->forced = false;
    completion->sync_send = 0;
    completion->stage = COMPLETION_NOT_BEGUN;
    thread->transfers.count = 0;
    return 0;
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

static int enter(struct walk *walk, struct rank *rank, struct thread *thread,
                 const struct walk_event *event, struct error *err)
{
    const enum call_kind kind = walk->call_kinds[event->name];
    /* As for the workers, the time up to a region's first timer goes to starting the team. */
    if (thread->is_forking && kind == CALL_WORK)
        thread->since = event->time;
    thread->is_forking = false;
    if (account(walk, rank, thread, event->time, err) < 0)
        return error_code(err);
    count_call(walk, rank, thread, kind, event->time);

    const enum mode outer = thread->mode;
    if (kind == CALL_FINALIZE && outer != MODE_COMMUNICATING) {
        rank->done = true;
    } else if (outer != MODE_COMMUNICATING && (kind != CALL_WORK || outer == MODE_IDLE)) {
        if (team_enter(walk, rank, thread, kind, event, err) < 0)
            return error_code(err);
        if (call_communicates(kind)) {
            begin_call(thread, event, kind);
            thread->mode = MODE_COMMUNICATING;
            rank->threads_communicate |= thread->kind != THREAD_MAIN;
        }
    }
    return ARRAY_PUSH(&thread->stack, (struct open_call){event->name, outer}) ? 0
                                                                              : FAIL_MEMORY(err);
}

static int leave(struct walk *walk, struct rank *rank, struct thread *thread,
                 const struct walk_event *event, struct error *err)
{
    assert(thread->stack.count && innermost(thread) == event->name);
    const struct open_call open = thread->stack.items[thread->stack.count - 1];
    if (account(walk, rank, thread, event->time, err) < 0)
        return error_code(err);
    if (thread->mode == MODE_COMMUNICATING && open.outer != MODE_COMMUNICATING) {
        const int status = end_call(walk, rank, thread, event, err);
        if (status)
            return status;
    }
    thread->stack.count--;
    thread->is_forking = false;
    thread->mode = open.outer;
    const enum call_kind kind = walk->call_kinds[open.name];
    if (event->time < MIN(rank->from, rank->to) && is_counted(kind, open.outer))
        walk->stats.left_before[kind]++;
    if (open.outer == MODE_COMMUNICATING ||
        (kind != CALL_PARALLEL_REGION && kind != CALL_TEAM_BARRIER && kind != CALL_IMPLICIT_TASK))
        return 0;
    return team_leave(walk, rank, thread, kind, err);
}

/* A message outside any call into MPI is a call of its own, which takes no time. */
static int lone_message(struct walk *walk, struct rank *rank, struct thread *thread,
                        const struct walk_event *event, struct error *err)
{
    if (rank->completion.stage == COMPLETION_NOT_BEGUN) {
        if (account(walk, rank, thread, event->time, err) < 0)
            return error_code(err);
        begin_call(thread, event, CALL_COMMUNICATION);
        if (messages_record(walk, rank, thread, event, err) < 0)
            return error_code(err);
    }
    return end_call(walk, rank, thread, event, err);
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
        return thread->mode == MODE_COMMUNICATING ? messages_record(walk, rank, thread, event, err)
                                                  : lone_message(walk, rank, thread, event, err);
    default:
        /* Outside every call, only such events show that the thread is still alive. */
        return thread->stack.count ? 0 : account(walk, rank, thread, event->time, err);
    }
}
