/*
 * On each of two workers, the interval of a wait begins at their previous point with each other. Of
 * the call at that point it has only the tail: what is left when the first of them has gone.
 */
#include "analysis/causes/delays.h"

#include "analysis/causes/delay_log.h"
#include "analysis/causes/master.h"
#include "analysis/causes/work_log.h"

#include <stdlib.h>

enum {
    /* A pair that has been forgotten has its interval from an earlier point. */
    MOST_RECENT_GROUPS = 8,
    COST_OF_PAIR = 128,
    LEAST_PAIRS = 1 << 16
};

/* A worker's last operation in a group. */
struct recent_group {
    uint64_t serial; /* of the point; 0 if there is none */
    int64_t tail;
    uint32_t group;
};

/* Of sites that are compared as one: the delayer's lead in all, and in those where it leads. */
struct lead {
    int64_t net, gross;
};

struct sweep {
    struct causes *causes;
    const struct measured_run *run;
    struct work_log *log;
    const struct measured_rank **ranks; /* by worker */
    struct master master;
    int64_t end;

    uint64_t serial;
    struct map tails; /* from worker << 32 | partner to its tail at their last point as a pair */
    size_t most_tails;
    struct recent_group (*groups)[MOST_RECENT_GROUPS]; /* by worker */

    uint32_t wait_path; /* of the latest wait */
    struct work waiter, delayer;
    int64_t asked, delayer_from; /* what `delayer` was summed for, and where that began */
    ARRAY(struct lead) leads;    /* by site; all zero between waits */
    ARRAY(struct delay_part) parts;
};

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return MIN(MAX(value, least), most);
}

/* Where the interval of `worker` with `partner` begins, as far as the work log does not know. */
static int64_t interval_start(const struct sweep *sweep, const struct sync_point *point,
                              uint32_t worker, uint32_t partner)
{
    if (point->kind == SYNC_TEAM)
        return MAX(point->since, sweep->ranks[worker]->from);
    const uint64_t *tail = map_find(&sweep->tails, (uint64_t)worker << 32 | partner);
    int64_t start = MAX(tail ? (int64_t)*tail : 0, sweep->ranks[worker]->from);
    const struct recent_group *own = sweep->groups[worker], *other = sweep->groups[partner];
    for (size_t i = 0; i < MOST_RECENT_GROUPS && own[i].serial; i++)
        for (size_t k = 0; k < MOST_RECENT_GROUPS && own[i].tail > start; k++)
            start = other[k].serial == own[i].serial ? own[i].tail : start;
    return start;
}

/* A team's workers lack the calls around the region, so there only the innermost call counts. */
static struct lead *lead_of(const struct sweep *sweep, enum sync_kind kind, uint32_t site)
{
    const struct site *place = &sweep->causes->sites.items[site];
    return &sweep->leads.items[kind == SYNC_TEAM ? place->namesake : place->path];
}

/* Call paths are compared whole. The lead in one is shared among its gaps by their own leads. */
static bool compare_work(struct sweep *sweep, struct delay *delay)
{
    const struct work *delayer = &sweep->delayer, *waiter = &sweep->waiter;
    while (sweep->leads.count < sweep->causes->sites.count)
        if (!ARRAY_PUSH(&sweep->leads, (struct lead){0}))
            return false;
    if (!ARRAY_RESERVE(&sweep->parts, delayer->used.count))
        return false;

    struct delay_part *const parts = sweep->parts.items;
    size_t count = 0;
    for (size_t i = 0; i < delayer->used.count; i++) {
        const uint32_t site = delayer->used.items[i];
        const struct site_time *time = &delayer->by_site.items[site];
        const int64_t lead = time->ns - waiter->by_site.items[site].ns;
        lead_of(sweep, delay->kind, site)->net += time->ns;
        if (lead > 0 && site != SITE_WAITING) {
            lead_of(sweep, delay->kind, site)->gross += lead;
            parts[count++] = (struct delay_part){(double)lead, MIN(time->at, delay->until), site};
        }
    }
    for (size_t i = 0; i < waiter->used.count; i++)
        lead_of(sweep, delay->kind, waiter->used.items[i])->net -=
            waiter->by_site.items[waiter->used.items[i]].ns;

    delay->total = delay->passed_on = (double)delayer->by_site.items[SITE_WAITING].ns;
    for (size_t i = 0; i < count; i++) {
        const struct lead *lead = lead_of(sweep, delay->kind, (uint32_t)parts[i].site);
        if (lead->net <= 0)
            continue;
        parts[i].ns *= (double)lead->net / (double)lead->gross;
        delay->total += parts[i].ns;
        parts[delay->part_count++] = parts[i];
    }
    for (size_t i = 0; i < delayer->used.count; i++)
        *lead_of(sweep, delay->kind, delayer->used.items[i]) = (struct lead){0};
    for (size_t i = 0; i < waiter->used.count; i++)
        *lead_of(sweep, delay->kind, waiter->used.items[i]) = (struct lead){0};
    return true;
}

static double total_work(const struct work *work)
{
    int64_t sum = -work->by_site.items[SITE_WAITING].ns;
    for (size_t i = 0; i < work->used.count; i++)
        sum += work->by_site.items[work->used.items[i]].ns;
    return (double)sum;
}

/* Fills in the delay of a wait from `start` to `delay->end`. */
static int explain(struct sweep *sweep, const struct sync_point *point, int64_t start,
                   struct delay *delay, struct error *err)
{
    const int64_t asked = interval_start(sweep, point, delay->delayer, delay->waiter);
    if (asked != sweep->asked) {
        sweep->asked = sweep->delayer_from = asked;
        if (work_log_sum(sweep->log, delay->delayer, &sweep->delayer_from, delay->until,
                         &sweep->delayer, err) < 0)
            return error_code(err);
    }
    delay->from = sweep->delayer_from;
    int64_t from = interval_start(sweep, point, delay->waiter, delay->delayer);
    if (work_log_sum(sweep->log, delay->waiter, &from, start, &sweep->waiter, err) < 0 ||
        work_log_wait(sweep->log, delay->waiter, delay->end, &delay->ns, &delay->path, err) < 0)
        return error_code(err);
    sweep->wait_path = delay->path;
    if (!compare_work(sweep, delay))
        return FAIL_MEMORY(err);
    delay->net = total_work(&sweep->delayer) - total_work(&sweep->waiter);

    /* Intervals that did not begin together leave a wait that no work explains. */
    const bool capped =
        point->kind == SYNC_MESSAGE || delay->from == sweep->ranks[delay->delayer]->from;
    delay->scale = delay->total > 0 ? (double)delay->ns / delay->total : 0;
    delay->scale = capped ? MIN(delay->scale, 1) : delay->scale;
    return 0;
}

static int log_delays(struct sweep *sweep, const struct sync_point *point, struct error *err)
{
    const struct sync_member *delayer = &point->members[point->delayer];
    sweep->asked = INT64_MIN;
    sweep->wait_path = SITE_ROOT;
    for (size_t i = 0, left = point->count - 1; i < point->count; i++) {
        if (i == point->delayer)
            continue;
        const struct sync_call *call = &point->members[i].call;
        const int64_t start = MAX(call->enter, sweep->ranks[call->worker]->from);
        struct delay delay = {.waiter = call->worker,
                              .delayer = delayer->call.worker,
                              .opener = point->members[0].call.worker,
                              .end = MIN(MIN(delayer->arrival, call->leave), sweep->end),
                              .until = MIN(delayer->arrival, sweep->end),
                              .kind = (uint16_t)point->kind,
                              .ends_point = --left == 0};
        delay.expected =
            point->kind <= SYNC_PAIR &&
            master_expects(&sweep->master, sweep->ranks[delay.waiter], sweep->ranks[delay.delayer]);
        if ((start < delay.end && explain(sweep, point, start, &delay, err) < 0) ||
            delay_log_add(&sweep->causes->delays, &delay, sweep->parts.items, err) < 0)
            return error_code(err);
    }
    return 0;
}

static void note_group(struct recent_group *recent, struct recent_group latest)
{
    size_t at = 0;
    while (at + 1 < MOST_RECENT_GROUPS && recent[at].serial && recent[at].group != latest.group)
        at++;
    memmove(recent + 1, recent, at * sizeof *recent);
    recent[0] = latest;
}

/* As in Scalasca, a send that waited has no tail, unless its receive only posted a request. */
static bool lacks_tail(const struct sweep *sweep, const struct sync_point *point)
{
    const uint32_t name = sweep->causes->sites.items[sweep->wait_path].name;
    if (point->kind != SYNC_MESSAGE || name == STRTAB_NONE)
        return false;
    const enum call_kind kind = trace_call(sweep->causes->trace, name).kind;
    const struct sync_call *send = &point->members[0].call, *receive = &point->members[1].call;
    return (kind == CALL_SEND || kind == CALL_SYNC_SEND) && send->leave > receive->leave &&
           send->leave - receive->leave <= receive->leave - receive->enter;
}

/*
 * A training step reduces each bucket of gradients while it computes the next. A member that works
 * on through a collective is no more in step with the others afterwards than it was before.
 */
static bool is_overlapped(const struct sweep *sweep, const struct sync_point *point)
{
    if (point->kind != SYNC_GROUP || !sweep->causes->trace->steps.count)
        return false;
    const int64_t last_arrival = point->members[point->delayer].arrival;
    for (size_t i = 0; i < point->count; i++) {
        const struct sync_call *call = &point->members[i].call;
        if (call->enter - last_arrival > call->leave - call->enter)
            return true;
    }
    return false;
}

/* Notes where the members' next intervals with each other begin. */
static int note_tails(struct sweep *sweep, const struct sync_point *point, struct error *err)
{
    if (is_overlapped(sweep, point))
        return 0;
    int64_t first_gone = INT64_MAX;
    for (size_t i = 0; i < point->count; i++)
        first_gone = MIN(first_gone, point->members[i].call.leave);
    first_gone = MAX(first_gone, point->members[point->delayer].arrival);
    if (lacks_tail(sweep, point))
        first_gone = INT64_MAX;
    if (sweep->tails.count >= sweep->most_tails)
        map_clear(&sweep->tails);
    sweep->serial++;
    for (size_t i = 0; i < point->count; i++) {
        const struct sync_call *call = &point->members[i].call;
        const int64_t tail = clamp(first_gone, call->enter, call->leave);
        if (point->kind == SYNC_TEAM) {
            if (sweep->run->rank_count == 1)
                work_log_forget(sweep->log, call->worker, point->since);
        } else if (point->count == sweep->run->rank_count) {
            work_log_forget(sweep->log, call->worker, tail);
        } else if (point->kind == SYNC_GROUP) {
            note_group(sweep->groups[call->worker],
                       (struct recent_group){sweep->serial, tail, point->group});
        } else {
            uint64_t *slot = map_put(&sweep->tails, (uint64_t)call->worker << 32 |
                                                        point->members[1 - i].call.worker);
            if (!slot)
                return FAIL_MEMORY(err);
            *slot = (uint64_t)tail;
        }
    }
    return 0;
}

static int take_points(void *arg, struct error *err)
{
    struct sweep *sweep = arg;
    const struct measured_run *run = sweep->run;
    const struct trace *trace = run->timeline->trace;
    const struct measured_rank *rank = run->ranks;
    for (size_t i = 0; i < run->timeline->worker_count; i++) {
        const size_t worker = run->timeline->workers[i];
        rank += trace->workers[worker].id.rank != trace->workers[rank->worker].id.rank;
        sweep->ranks[worker] = rank;
        sweep->end = MAX(sweep->end, rank->to);
    }
    struct sync_point point;
    int status;
    while ((status = sync_log_next_point(run->syncs, &point, err)) > 0)
        if (pool_check(run->timeline->scope.env->cpus, err) < 0 ||
            log_delays(sweep, &point, err) < 0 || note_tails(sweep, &point, err) < 0)
            return error_code(err);
    return status;
}

int delays_find(struct causes *causes, const struct measured_run *run, struct error *err)
{
    const size_t workers = run->timeline->trace->worker_count;
    const size_t memory = env_memory_for_results(run->timeline->scope.env);
    struct read_ahead *ahead = read_ahead_new(err);
    if (!ahead)
        return error_code(err);
    struct sweep sweep = {.causes = causes,
                          .run = run,
                          .log = work_log_new(run->timeline, ahead, &causes->sites, err),
                          .ranks = array_new(workers, sizeof(const struct measured_rank *)),
                          .most_tails = MAX(memory / 4 / COST_OF_PAIR, LEAST_PAIRS),
                          .groups = array_new(workers, sizeof *sweep.groups)};
    const int status =
        sweep.log && sweep.ranks && sweep.groups && master_find(&sweep.master, run)
            ? read_ahead_run(ahead, run->timeline->scope.env->cpus, take_points, &sweep, err)
            : FAIL_MEMORY(err);
    work_log_free(sweep.log);
    read_ahead_free(ahead);
    free(sweep.ranks);
    free(sweep.groups);
    map_release(&sweep.tails);
    work_release(&sweep.waiter);
    work_release(&sweep.delayer);
    free(sweep.leads.items);
    free(sweep.parts.items);
    return status;
}
