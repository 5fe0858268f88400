/* One thread's events: which time is useful, and where its calls into MPI begin and end. */
#include "analysis/waits/walk.h"

static uint32_t innermost(const struct thread *thread)
{
    return thread->stack.count ? thread->stack.items[thread->stack.count - 1].name : STRTAB_NONE;
}

int thread_publish(struct walk *walk, struct thread *thread, struct error *err)
{
    if (!thread->stint.count)
        return 0;
    return trail_extend(&walk->trail, &thread->reading.link, thread->worker, &thread->stint, err);
}

void thread_receive(struct thread *thread, const struct reading *reading)
{
    const int64_t process = thread->reading.process;
    thread_join(thread, reading);
    thread->reading.process = process;
}

void thread_join(struct thread *thread, const struct reading *reading)
{
    if (reading->path > thread->reading.path)
        thread->stint.count = 0;
    reading_raise(&thread->reading, reading);
}

int thread_work(struct walk *walk, const struct rank *rank, struct thread *thread, int64_t start,
                int64_t end, struct error *err)
{
    start = MAX(start, rank->from);
    end = MIN(end, rank->to);
    if (end <= start)
        return 0;
    struct reading *reading = &thread->reading;
    thread->useful += end - start;
    reading->path = add_saturating(reading->path, end - start);
    reading->process = add_saturating(reading->process, end - start);
    reading->outside = add_saturating(reading->outside, end - start);
    while (!stint_add(&thread->stint, innermost(thread), start, end))
        if (thread_publish(walk, thread, err) < 0)
            return error_code(err);
    return 0;
}

/* Books the time up to `now` by the thread's mode. */
static int account(struct walk *walk, const struct rank *rank, struct thread *thread, int64_t now,
                   struct error *err)
{
    const int64_t since = thread->since;
    if (thread->mode == MODE_IDLE)
        return 0; /* `since` stays, for team.c may yet find that the gap was work */
    thread->since = now;
    return thread->mode == MODE_USEFUL ? thread_work(walk, rank, thread, since, now, err) : 0;
}

static void begin_call(struct thread *thread, const struct step *step, enum call_kind kind)
{
    const bool probed = thread->call.kind == CALL_PROBE || thread->call.kind == CALL_MATCHED_PROBE;
    /* Between a probe and its receive, programs ask for the message's size. */
    if (probed || thread->call.kind != CALL_COMMUNICATION)
        thread->probe = probed ? thread->call : (struct call){0};
    thread->call = (struct call){.enter = step->time,
                                 .leave = step->time,
                                 .worker = thread->worker,
                                 .name = step->name,
                                 .caller = innermost(thread),
                                 .kind = kind};
    thread->has_records = false;
}

/* Everything is published before anything is waited for, so that an exchange cannot deadlock. */
static int begin_ending(struct walk *walk, struct rank *rank, struct thread *thread,
                        const struct step *step, struct error *err)
{
    struct call *call = &thread->call;
    call->leave = step->time;
    rank->ending = (struct ending){.stage = ENDING_RECEIVES, .thread = thread};
    if (!step->is_cut)
        (thread->has_records ? walk->findings.recorded : walk->findings.silent)[call->kind]++;
    if (messages_send(walk, rank, thread, err) < 0 ||
        (call_is_blocking_collective(call->kind) && collective_arrive(walk, rank, step, err) < 0))
        return error_code(err);

    const int64_t length = wait_length(rank, call, INT64_MAX);
    thread->mpi += length;
    thread->reading.outside = add_saturating(thread->reading.outside, length);
    walk->call_times[call->name] = add_saturating(walk->call_times[call->name], length);
    return 0;
}

static int end_call(struct walk *walk, struct rank *rank, struct thread *thread,
                    const struct step *step, struct error *err)
{
    struct ending *ending = &rank->ending;
    if (ending->stage == ENDING_NOT_BEGUN && begin_ending(walk, rank, thread, step, err) < 0)
        return error_code(err);
    if (ending->stage == ENDING_RECEIVES) {
        const int status = thread->transfers.count ? messages_receive(walk, rank, err) : 0;
        if (status)
            return status;
        ending->stage = ENDING_COLLECTIVE;
    }
    if (ending->stage == ENDING_COLLECTIVE) {
        const int status = ending->operation ? collective_leave(walk, rank, err) : 0;
        if (status)
            return status;
        ending->stage = ENDING_SSEND;
    }
    if (ending->ticket && !rank->let_go) {
        rank->hold = HOLD_MAYBE;
        return 1;
    }
    rank->let_go = false;
    ending->ticket = 0;
    ending->stage = ENDING_NOT_BEGUN;
    thread->transfers.count = 0;
    return 0;
}

/* Not the calls that MPI makes to itself, nor each worker's copy of one region. */
static bool is_counted(enum call_kind kind, enum mode outer)
{
    return kind != CALL_WORK && (outer != MODE_MPI || kind == CALL_TRACER_BARRIER) &&
           (outer != MODE_IDLE || kind != CALL_PARALLEL_REGION);
}

static void count_call(struct walk *walk, const struct rank *rank, const struct thread *thread,
                       enum call_kind kind, int64_t time)
{
    if (time >= rank->to || !is_counted(kind, thread->mode))
        return;
    walk->findings.begun[kind]++;
    walk->findings.seen[kind] += time >= rank->from;
}

static int enter(struct walk *walk, struct rank *rank, struct thread *thread,
                 const struct step *step, struct error *err)
{
    const enum call_kind kind = walk->call_kinds[step->name];
    /* As for the workers, the time up to a region's first timer goes to starting the team. */
    if (thread->is_forking && kind == CALL_WORK)
        thread->since = step->time;
    thread->is_forking = false;
    if (account(walk, rank, thread, step->time, err) < 0)
        return error_code(err);
    count_call(walk, rank, thread, kind, step->time);

    const enum mode outer = thread->mode;
    if (kind == CALL_FINALIZE && outer != MODE_MPI) {
        rank->done = true;
    } else if (outer != MODE_MPI && (kind != CALL_WORK || outer == MODE_IDLE)) {
        if (team_enter(walk, rank, thread, kind, step, err) < 0)
            return error_code(err);
        if (call_communicates(kind)) {
            begin_call(thread, step, kind);
            thread->mode = MODE_MPI;
            rank->shares_mpi |= thread->kind != THREAD_MAIN;
        }
    }
    return ARRAY_PUSH(&thread->stack, (struct open_call){step->name, outer}) ? 0 : FAIL_MEMORY(err);
}

static int leave(struct walk *walk, struct rank *rank, struct thread *thread,
                 const struct step *step, struct error *err)
{
    const struct open_call open = thread->stack.items[thread->stack.count - 1];
    if (account(walk, rank, thread, step->time, err) < 0)
        return error_code(err);
    if (thread->mode == MODE_MPI && open.outer != MODE_MPI) {
        const int status = end_call(walk, rank, thread, step, err);
        if (status)
            return status;
    }
    thread->stack.count--;
    thread->is_forking = false;
    thread->mode = open.outer;
    const enum call_kind kind = walk->call_kinds[open.name];
    if (step->time < MIN(rank->from, rank->to) && is_counted(kind, open.outer))
        walk->findings.over[kind]++;
    if (open.outer == MODE_MPI ||
        (kind != CALL_PARALLEL_REGION && kind != CALL_TEAM_BARRIER && kind != CALL_IMPLICIT_TASK))
        return 0;
    return team_leave(walk, rank, thread, kind, err);
}

/* A message outside any call into MPI is a call of its own, which takes no time. */
static int lone_message(struct walk *walk, struct rank *rank, struct thread *thread,
                        const struct step *step, struct error *err)
{
    if (rank->ending.stage == ENDING_NOT_BEGUN) {
        if (account(walk, rank, thread, step->time, err) < 0)
            return error_code(err);
        begin_call(thread, step, CALL_COMMUNICATION);
        if (messages_record(walk, rank, thread, step, err) < 0)
            return error_code(err);
    }
    return end_call(walk, rank, thread, step, err);
}

int thread_take(struct walk *walk, struct rank *rank, struct thread *thread,
                const struct step *step, struct error *err)
{
    switch (step->kind) {
    case EVENT_ENTER:
        return enter(walk, rank, thread, step, err);
    case EVENT_LEAVE:
        return leave(walk, rank, thread, step, err);
    case EVENT_SEND:
    case EVENT_RECV:
        return thread->mode == MODE_MPI ? messages_record(walk, rank, thread, step, err)
                                        : lone_message(walk, rank, thread, step, err);
    default:
        /* Outside every call, only such events show that the thread is still alive. */
        return thread->stack.count ? 0 : account(walk, rank, thread, step->time, err);
    }
}
