/* The scheduler: whose events come next. */
#include "analysis/waits/walk.h"

#include "analysis/waits/dependencies/census.h"
#include "analysis/waits/dependencies/collectives.h"
#include "analysis/waits/dependencies/messages.h"
#include "analysis/waits/dependencies/operations.h"
#include "analysis/waits/dependencies/receivers.h"
#include "analysis/waits/threads.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* A rank takes so many events before an earlier one gets its turn. */
    EVENTS_IN_A_TURN = 256,
    /* What a message in flight may take, with its share of arrays and maps that have doubled. */
    COST_IN_FLIGHT = 256,
    LEAST_IN_FLIGHT = 1 << 16
};

uint32_t walk_find_rank(const struct walk *walk, uint32_t number)
{
    if (number < walk->rank_count && walk->ranks[number].number == number)
        return number;
    size_t at;
    BISECT(at, walk->rank_count, walk->ranks[at].number < number);
    return at < walk->rank_count && walk->ranks[at].number == number ? (uint32_t)at : NO_RANK;
}

static void schedule(struct walk *walk, const struct rank *rank)
{
    pq_set(&walk->ready,
           (struct pq_entry){rank->blocked, rank->end + rank->lead - rank->clock_offset,
                             (uint32_t)(rank - walk->ranks)});
}

bool walk_is_early(struct walk *walk, struct rank *rank, int64_t lead)
{
    rank->lead = lead;
    schedule(walk, rank);
    return &walk->ranks[walk->ready.heap[0].id] != rank;
}

void walk_wake(struct walk *walk, struct rank *rank)
{
    if (rank->blocked) {
        rank->blocked = NOT_BLOCKED;
        schedule(walk, rank);
    }
}

/*
 * Moves a thread on to its next event, and to where that belongs among those of its rank. At equal
 * times the end of a barrier or region comes last, as the others must have reached it.
 */
static int advance(struct walk *walk, struct rank *rank, struct thread *thread, struct error *err)
{
    const int status = event_reader_next(&thread->reader, err);
    if (status <= 0) {
        rank->done |= thread->kind == THREAD_MAIN;
        return status;
    }
    if (rank->ready.heap) {
        const struct walk_event *event = &thread->reader.event;
        const enum call_kind kind =
            event->kind == EVENT_LEAVE ? walk->call_kinds[event->name] : CALL_WORK;
        pq_set(&rank->ready,
               (struct pq_entry){event->time,
                                 kind == CALL_TEAM_BARRIER || kind == CALL_PARALLEL_REGION,
                                 (uint32_t)(thread - rank->threads)});
    }
    return 1;
}

/* Under step=, each rank has a window of its own. */
static void narrow_rank(struct rank *rank, const struct timeline *selected)
{
    const size_t main = rank->threads[0].worker;
    const struct window own = timeline_window(selected, main);
    rank->from = MAX(rank->from, timeline_ns(selected, main, own.from));
    rank->to = MIN(rank->to, own.from < own.to ? timeline_ns(selected, main, own.to) : 0);
}

static int open_rank(struct walk *walk, struct rank *rank, const struct timeline *selected,
                     struct error *err)
{
    rank->from = MAX(rank->start, walk->from);
    rank->to = walk->to;
    if (selected->selection.given & SELECT_STEP)
        narrow_rank(rank, selected);
    rank->end = rank->start;
    rank->team.phase = 1;
    size_t walked = 0;
    for (size_t i = 0; i < rank->thread_count; i++) {
        struct thread *thread = &rank->threads[i];
        if (!walk_follows(walk, thread))
            continue;
        walked++;
        thread->mode = thread->kind == THREAD_MAIN ? MODE_USEFUL : MODE_IDLE;
        event_reader_open(&thread->reader, walk->ahead, walk->rest, thread->worker);
    }
    if (walked > 1 && !pq_init(&rank->ready, rank->thread_count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < rank->thread_count; i++)
        if (walk_follows(walk, &rank->threads[i]) &&
            advance(walk, rank, &rank->threads[i], err) < 0)
            return error_code(err);
    schedule(walk, rank);
    return 0;
}

static void close_thread(struct thread *thread)
{
    event_reader_close(&thread->reader);
    free(thread->stack.items);
    free(thread->transfers.items);
    free(thread->partners.items);
    thread->partners.items = NULL;
    thread->stack.items = NULL;
    thread->transfers.items = NULL;
}

static int close_rank(struct walk *walk, struct rank *rank, struct error *err)
{
    rank->to = MIN(rank->to, rank->end);
    restarts_tie(&walk->restarts, rank->end, INT64_MAX); /* what follows is not the program's */
    if (collectives_abandon(walk, rank, err) < 0 || receivers_report(walk, rank, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < rank->thread_count; i++) {
        struct thread *thread = &rank->threads[i];
        /* A window may end within a region; otherwise the main thread has joined the others. */
        if (i == 0 || rank->to < rank->end) {
            if (thread_publish(walk, thread, err) < 0)
                return error_code(err);
            path_lengths_raise(&walk->best, &thread->lengths);
        }
        close_thread(thread);
    }
    return 0;
}

/* Takes one event. 1 if the rank can go on. */
static int take_event(struct walk *walk, struct rank *rank, struct error *err)
{
    struct thread *thread = &rank->threads[rank->ready.heap ? rank->ready.heap[0].id : 0];
    rank->end = thread->reader.event.time;
    int status = thread_take(walk, rank, thread, &thread->reader.event, err);
    assert(status != 0 || rank->blocked == NOT_BLOCKED);
    if (status)
        return MIN(status, 0);
    rank->lead = 0;
    rank->done |= rank->end > walk->excerpt->stop;
    status = advance(walk, rank, thread, err);
    if (status == 0 && rank->ready.heap)
        pq_pop(&rank->ready);
    return status < 0 ? status : !rank->done;
}

static int take_turn(struct walk *walk, struct error *err)
{
    struct rank *rank = &walk->ranks[walk->ready.heap[0].id];
    if (rank->done) {
        pq_pop(&walk->ready);
        return close_rank(walk, rank, err);
    }
    /* Blocked ranks come last, so if this one is blocked, all are. */
    rank->forced = rank->blocked != NOT_BLOCKED;
    rank->blocked = NOT_BLOCKED;
    int status = 1;
    for (unsigned i = 0; i < EVENTS_IN_A_TURN && status > 0; i++)
        status = take_event(walk, rank, err);
    schedule(walk, rank);
    return MIN(status, 0);
}

static int take_turns(void *arg, struct error *err)
{
    struct walk *walk = arg;
    while (walk->ready.count && walk->wanted == walk->fallbacks)
        if (pool_check(walk->timeline->scope.env->cpus, err) < 0 || take_turn(walk, err) < 0)
            return error_code(err);
    if (walk->wanted == walk->fallbacks) {
        messages_finish(walk);
        operations_finish(walk);
    }
    return 0;
}

const struct timeline *walk_timeline_from(const struct timeline *timeline, int64_t start,
                                          struct error *err)
{
    struct selection selection = timeline->selection;
    selection.given = (selection.given & ~(unsigned)SELECT_WINDOW) | (start ? SELECT_TIME : 0);
    selection.from = (struct moment){start ? MOMENT_RELATIVE : MOMENT_OPEN, start};
    selection.to = (struct moment){MOMENT_OPEN};
    selection.first_step = selection.last_step = 0;
    struct scope scope = timeline->scope;
    scope.selection = &selection;
    return timeline_get(&scope, timeline->trace, err);
}

int walk_once(struct walk *walk, const struct timeline *all, const struct timeline *selected,
              const struct excerpt *excerpt, unsigned fallbacks, struct error *err)
{
    struct env *env = all->scope.env;
    const size_t room = env_memory_for_results(env) / 2 / COST_IN_FLIGHT;
    *walk = (struct walk){.timeline = memo_hold(all),
                          .excerpt = excerpt,
                          .rest = walk_timeline_from(all, excerpt->start, err),
                          .trace = all->trace,
                          .from = selected->first_ns,
                          .to = walk_window_end(selected),
                          .fallbacks = fallbacks,
                          .wanted = fallbacks,
                          .most_in_flight = MIN(MAX(room, LEAST_IN_FLIGHT), INT32_MAX)};
    memcpy(walk->stats.with_records, excerpt->whole.stats.with_records,
           sizeof walk->stats.with_records);
    if (!(selected->selection.given & SELECT_WINDOW) && restarts_pay(all))
        restarts_begin(&walk->restarts, all);
    if (!walk->rest || !(walk->ahead = read_ahead_new(err)) || walk_set_up(walk, err) < 0 ||
        (fallbacks & FALLBACK_CENSUS && census_take(walk, err) < 0))
        return error_code(err);
    walk->syncs = sync_log_new(env, walk->trace->worker_count, walk->from, walk->to, err);
    if (!walk->syncs)
        return error_code(err);
    if (!pq_init(&walk->ready, walk->rank_count))
        return FAIL_MEMORY(err);
    for (size_t r = 0; r < walk->rank_count; r++)
        if (open_rank(walk, &walk->ranks[r], selected, err) < 0)
            return error_code(err);
    return read_ahead_run(walk->ahead, env->cpus, take_turns, walk, err);
}

static void release_rank(struct rank *rank)
{
    pq_release(&rank->ready);
    map_release(&rank->queues);
    free(rank->team.members.items);
    free(rank->inbox.items);
    free(rank->requests.posts.items);
    free(rank->requests.waits.items);
    free(rank->requests.receipts.items);
    free(rank->requests.joins.items);
}

void walk_release(struct walk *walk)
{
    for (size_t i = 0; i < walk->thread_count; i++)
        close_thread(&walk->threads[i]);
    for (size_t r = 0; r < walk->rank_count; r++)
        release_rank(&walk->ranks[r]);
    operations_release(walk);
    map_release(&walk->census);
    map_release(&walk->gathering_of);
    map_release(&walk->task_of);
    free(walk->gatherings.items);
    free(walk->tasks.items);
    pq_release(&walk->ready);
    read_ahead_free(walk->ahead);
    restarts_release(&walk->restarts);
    scratch_release(&walk->path_log);
    sync_log_free(walk->syncs);
    free(walk->sync_members.items);
    map_release(&walk->wait_rows);
    free(walk->waits.items);
    free(walk->messages.items);
    free(walk->threads);
    free(walk->ranks);
    free(walk->call_kinds);
    free(walk->call_times);
    memo_put(walk->rest);
    memo_put(walk->timeline);
}
