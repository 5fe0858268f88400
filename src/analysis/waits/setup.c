/* What must be known before the walk: the ranks, what each thread is, and where programs start. */
#include "analysis/waits/walk.h"

#include "analysis/trace/ending.h"

/* Sync marks that are further apart were set on clocks that disagree. */
#define MOST_MARK_SPREAD (50 * MILLISECOND)

static int list_call_kinds(struct walk *walk, struct error *err)
{
    const struct trace *trace = walk->trace;
    const uint32_t count = strtab_count(&trace->names);
    walk->call_kinds = array_new(count, sizeof *walk->call_kinds);
    walk->call_times = array_new(count, sizeof *walk->call_times);
    if (!walk->call_kinds || !walk->call_times)
        return FAIL_MEMORY(err);
    for (uint32_t name = 0; name < count; name++) {
        const struct name_info info = trace->name_info.items[name];
        /* The walk follows no other calls, so their time counts as useful. */
        const enum call_kind kind =
            call_orders_workers(info.call.kind) ? info.call.kind : CALL_WORK;
        walk->call_kinds[name] = kind;
        walk->present[kind] = true;
        walk->stats.throttled |= kind != CALL_WORK && (info.flags & NAME_THROTTLED);
    }
    return 0;
}

static int list_ranks(struct walk *walk, struct error *err)
{
    const struct timeline *timeline = walk->timeline;
    walk->threads = array_new(timeline->worker_count, sizeof *walk->threads);
    walk->ranks = array_new(timeline->worker_count, sizeof *walk->ranks);
    if (!walk->threads || !walk->ranks)
        return FAIL_MEMORY(err);
    struct rank *rank = NULL;
    for (size_t i = 0; i < timeline->worker_count; i++) {
        const size_t worker = timeline->workers[i];
        const struct worker id = walk->trace->workers[worker].id;
        struct thread *thread = &walk->threads[walk->thread_count++];
        *thread = (struct thread){.worker = (uint32_t)worker, .kind = THREAD_OTHER};
        if (!rank || rank->number != id.rank) {
            rank = &walk->ranks[walk->rank_count++];
            *rank = (struct rank){.number = id.rank, .threads = thread};
            thread->kind = THREAD_MAIN;
            walk->stats.missing_ranks |= id.thread != 0 && id.thread != NO_THREAD;
        }
        rank->thread_count++;
    }
    if (rank && !(timeline->selection.given & SELECT_RANKS))
        walk->stats.missing_ranks |=
            rank->number >= walk->rank_count || walk->trace->world_size > walk->rank_count;
    return 0;
}

int walk_scan(const struct walk *walk, const struct timeline *timeline, size_t worker,
              event_visitor *visit, void *arg, struct error *err)
{
    struct cursor cursor;
    cursor_open(&cursor, timeline, worker);
    int status;
    for (bool enough = false; !enough && (status = cursor_next(&cursor, err)) > 0;)
        for (size_t i = 0; i < cursor.batch.count && !enough; i++)
            enough = visit(walk, arg, &cursor.batch.items[i]);
    cursor_close(&cursor);
    return MIN(status, 0);
}

static bool find_start(const struct walk *walk, void *arg, const struct event *event)
{
    struct rank *rank = arg;
    rank->has_init = event->kind == EVENT_LEAVE && walk->call_kinds[event->name] == CALL_INIT;
    if (rank->has_init || rank->start == NO_TIME)
        rank->start = event->time;
    return rank->has_init || !walk->present[CALL_INIT];
}

static bool find_kind(const struct walk *walk, void *arg, const struct event *event)
{
    struct thread *thread = arg;
    if (event->kind != EVENT_ENTER)
        return false;
    const enum call_kind kind = walk->call_kinds[event->name];
    if (kind == CALL_IMPLICIT_TASK || kind == CALL_PARALLEL_REGION)
        thread->kind = THREAD_MEMBER;
    else if (kind == CALL_WORKER_THREAD)
        thread->kind = THREAD_UNTIMED;
    else if (thread->kind == THREAD_UNTIMED && kind == CALL_WORK)
        thread->kind = THREAD_TIMED;
    return thread->kind == THREAD_MEMBER || thread->kind == THREAD_TIMED;
}

static int scan_rank(void *arg, size_t index, struct error *err)
{
    const struct walk *walk = arg;
    struct rank *rank = &walk->ranks[index];
    const size_t main = rank->threads[0].worker;
    const int64_t mark = walk->timeline->calls->workers[main].totals.sync_mark;
    rank->has_init = rank->has_mark = mark != NO_TIME;
    rank->start = rank->has_mark ? timeline_ns(walk->timeline, main, mark) : NO_TIME;
    if (!rank->has_mark && walk_scan(walk, walk->timeline, main, find_start, rank, err) < 0)
        return error_code(err);
    rank->start = MIN(rank->start, LATEST_TIME);

    const bool has_teams = walk->present[CALL_PARALLEL_REGION] || walk->present[CALL_WORKER_THREAD];
    for (size_t i = 1; has_teams && i < rank->thread_count; i++)
        if (walk_scan(walk, walk->timeline, rank->threads[i].worker, find_kind, &rank->threads[i],
                      err) < 0)
            return error_code(err);
    return 0;
}

/* Where some of TAU's workers have timers, one without any has simply had no work. */
static void count_threads(struct walk *walk)
{
    struct walk_stats *stats = &walk->stats;
    for (size_t i = 0; i < walk->thread_count; i++) {
        /* Counters and metrics do no work, so nothing is lost by leaving them out. */
        const enum worker_kind track = walk->trace->workers[walk->threads[i].worker].kind;
        stats->other_threads += walk->threads[i].kind == THREAD_OTHER && track != WORKER_COUNTERS &&
                                track != WORKER_METRIC;
        stats->timed_threads += walk->threads[i].kind == THREAD_TIMED;
    }
    for (size_t i = 0; i < walk->thread_count; i++) {
        struct thread *thread = &walk->threads[i];
        if (thread->kind == THREAD_UNTIMED && stats->timed_threads)
            thread->kind = THREAD_TIMED;
        stats->untimed_threads += thread->kind == THREAD_UNTIMED;
    }
}

/* Of a killed run, only the time that all its ranks have recorded can be compared. */
static int cut_window(struct walk *walk, struct error *err)
{
    for (size_t r = 0; r < walk->rank_count; r++) {
        struct thread *main = &walk->ranks[r].threads[0];
        const struct trace_worker *worker = &walk->trace->workers[main->worker];
        int64_t interrupted;
        if (ending_interruption(&interrupted, walk->timeline, main->worker, err) < 0)
            return error_code(err);
        const bool empty = walk->ranks[r].start == NO_TIME;
        main->unfinished = empty || worker->unfinished || interrupted != NO_TIME;
        if (!main->unfinished)
            continue;
        walk->stats.cut_short = true;
        walk->to =
            MIN(walk->to,
                empty ? 0 : timeline_ns(walk->timeline, main->worker, worker->stream->scan.key));
        if (interrupted != NO_TIME)
            walk->to = MIN(walk->to, MAX(interrupted, 0));
        if (empty)
            walk->ranks[r].start = 0;
    }
    return 0;
}

static void compare_marks(struct walk *walk)
{
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t r = 0; r < walk->rank_count; r++) {
        if (!walk->ranks[r].has_mark)
            return;
        first = MIN(first, walk->ranks[r].start);
        last = MAX(last, walk->ranks[r].start);
    }
    walk->stats.marks_apart = walk->rank_count && last - first > MOST_MARK_SPREAD;
    for (size_t r = 0; walk->stats.marks_apart && r < walk->rank_count; r++)
        walk->ranks[r].clock_offset = walk->ranks[r].start - first;
}

/* Without sync marks, times can be compared only with the shifts that clock=sync would apply. */
static int estimate_offsets(struct walk *walk, struct error *err)
{
    struct selection selection = walk->timeline->selection;
    selection.given |= SELECT_CLOCK;
    struct scope scope = walk->timeline->scope;
    scope.selection = &selection;
    const struct timeline *aligned = timeline_get(&scope, walk->trace, err);
    if (!aligned)
        return error_code(err);
    int64_t least = 0, most = 0;
    const int64_t first = timeline_shift(aligned, walk->ranks[0].threads[0].worker);
    for (struct rank *rank = walk->ranks; rank < walk->ranks + walk->rank_count; rank++) {
        const int64_t offset =
            ticks_to_ns(first, timeline_shift(aligned, rank->threads[0].worker), walk->trace->tick);
        rank->clock_offset = MAX(MIN(offset, LATEST_TIME / 2), -LATEST_TIME / 2);
        least = MIN(least, rank->clock_offset);
        most = MAX(most, rank->clock_offset);
    }
    walk->stats.worst_clock_violation = most - least;
    memo_put(aligned);
    return 0;
}

int walk_set_up(struct walk *walk, struct error *err)
{
    if (list_call_kinds(walk, err) < 0 || list_ranks(walk, err) < 0 ||
        pool_for(walk->timeline->scope.env->cpus, walk->rank_count, scan_rank, walk, err) < 0)
        return error_code(err);
    count_threads(walk);
    if (cut_window(walk, err) < 0)
        return error_code(err);
    compare_marks(walk);
    const bool needs_offsets =
        walk->fallbacks && !walk->timeline->clocks && !walk->ranks[0].has_mark;
    return needs_offsets ? estimate_offsets(walk, err) : 0;
}
