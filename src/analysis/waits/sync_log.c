/*
 * Points are sorted by the time at which their waits end. On clocks that are a few microseconds
 * apart, a wait can seem to end before its delayer's previous one, and a delay that was only passed
 * on would lose its origin. So each worker has a lag, which is added to its times for sorting, and
 * grows whenever one of its calls would otherwise end before its delayer began.
 */
#include "analysis/waits/sync_log.h"

#include "base/array.h"
#include "base/number.h"
#include "index/sorter.h"

#include <assert.h>
#include <stdlib.h>

enum {
    SORT_BUDGET = 1 << 20 /* they come nearly in order, so more would not help */
};

/* Groups of the sorter. */
enum {
    POINTS,
    ROWS
};

struct sync_log {
    struct sorter *sorter;
    int64_t from, to;
    int64_t *lags; /* by worker */
    uint64_t serial;

    struct sorted next;
    bool has_next;
    ARRAY(struct sync_member) members;
};

struct sync_log *sync_log_new(struct env *env, size_t worker_count, int64_t from, int64_t to,
                              struct error *err)
{
    struct sync_log *log = malloc(sizeof *log);
    if (log)
        *log = (struct sync_log){sorter_new(env, SORT_BUDGET, err), from, to,
                                 array_new(worker_count, sizeof *log->lags)};
    if (log && log->sorter && log->lags)
        return log;
    sync_log_free(log);
    error_set(err, ENOMEM, "out of memory");
    return NULL;
}

void sync_log_free(struct sync_log *log)
{
    if (!log)
        return;
    sorter_free(log->sorter);
    free(log->lags);
    free(log->members.items);
    free(log);
}

/* When the point's waits end, with the lags. It raises those that are too small for that. */
static int64_t order_of(struct sync_log *log, const struct sync_point *point)
{
    const struct sync_member *const end = point->members + point->count;
    int64_t time = 0;
    for (const struct sync_member *member = point->members; member < end; member++)
        time = MAX(time, add_saturating(member->arrival, log->lags[member->call.worker]));
    for (const struct sync_member *member = point->members; member < end; member++) {
        int64_t *lag = &log->lags[member->call.worker];
        *lag = MAX(*lag, time - member->call.leave);
    }
    return time;
}

static int add_point(struct sync_log *log, const struct sync_point *point, struct error *err)
{
    bool begun = false, over = true;
    for (size_t i = 0; i < point->count; i++) {
        begun |= point->members[i].call.enter < log->to;
        over &= point->members[i].call.leave <= log->from;
    }
    if (!begun || over)
        return 0;
    const struct sort_key key = {POINTS, order_of(log, point), 0, log->serial++};
    const size_t size = point->count * sizeof *point->members;
    char *room = sorter_add(log->sorter, &key, sizeof *point + size, err);
    if (!room)
        return error_code(err);
    memcpy(room, point, sizeof *point);
    memcpy(room + sizeof *point, point->members, size);
    return 0;
}

int sync_log_pair(struct sync_log *log, struct sync_call waiter, struct sync_call delayer,
                  bool is_message, struct error *err)
{
    if (MIN(delayer.enter, waiter.leave) <= waiter.enter || waiter.worker == delayer.worker)
        return 0;
    const struct sync_member members[] = {{waiter, waiter.enter}, {delayer, delayer.enter}};
    const struct sync_point point = {.kind = is_message ? SYNC_MESSAGE : SYNC_PAIR,
                                     .count = COUNT_OF(members),
                                     .delayer = 1,
                                     .members = members};
    return add_point(log, &point, err);
}

static size_t last_to_arrive(const struct sync_member *members, size_t count)
{
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        const int order = COMPARE(members[i].arrival, members[last].arrival);
        if (order > 0 || (order == 0 && members[i].call.worker < members[last].call.worker))
            last = i;
    }
    return last;
}

static int add_row(struct sync_log *log, const struct sync_operation *operation,
                   const struct sync_member *last, struct error *err)
{
    struct collective_row row = {.start = last->arrival,
                                 .last_arrival = last->arrival,
                                 .bytes = operation->bytes,
                                 .sequence = operation->sequence,
                                 .group = operation->group,
                                 .name = operation->name,
                                 .size = (uint32_t)operation->count,
                                 .last_worker = last->call.worker};
    for (size_t i = 0; i < operation->count; i++) {
        row.start = MIN(row.start, operation->members[i].arrival);
        row.end = MAX(row.end, operation->members[i].call.leave);
    }
    if (row.start >= log->to || row.end < log->from)
        return 0;
    const struct sort_key key = {ROWS, row.start, row.group, log->serial++};
    char *room = sorter_add(log->sorter, &key, sizeof row, err);
    if (!room)
        return error_code(err);
    memcpy(room, &row, sizeof row);
    return 0;
}

int sync_log_collective(struct sync_log *log, const struct sync_operation *operation,
                        struct error *err)
{
    assert(operation->count);
    const struct sync_point point = {.kind = SYNC_GROUP,
                                     .group = operation->group,
                                     .count = operation->count,
                                     .delayer =
                                         last_to_arrive(operation->members, operation->count),
                                     .members = operation->members};
    if (add_row(log, operation, &point.members[point.delayer], err) < 0)
        return error_code(err);
    return operation->all_wait && point.count > 1 ? add_point(log, &point, err) : 0;
}

int sync_log_team(struct sync_log *log, const struct sync_member *members, size_t count,
                  int64_t since, struct error *err)
{
    const struct sync_point point = {.kind = SYNC_TEAM,
                                     .since = since,
                                     .count = count,
                                     .delayer = last_to_arrive(members, count),
                                     .members = members};
    return count > 1 ? add_point(log, &point, err) : 0;
}

int sync_log_finish(struct sync_log *log, struct error *err)
{
    return sorter_finish(log->sorter, err);
}

/* 1 with the next record in `log->next`, if that is of this group. */
static int take(struct sync_log *log, uint64_t group, struct error *err)
{
    if (!log->has_next) {
        const int status = sorter_next(log->sorter, &log->next, err);
        if (status <= 0)
            return status;
    }
    log->has_next = log->next.key.group != group;
    return !log->has_next;
}

int sync_log_next_point(struct sync_log *log, struct sync_point *point, struct error *err)
{
    const int status = take(log, POINTS, err);
    if (status <= 0)
        return status;
    memcpy(point, log->next.bytes.data, sizeof *point);
    if (!ARRAY_RESERVE(&log->members, point->count))
        return FAIL_MEMORY(err);
    point->members = memcpy(log->members.items, log->next.bytes.data + sizeof *point,
                            point->count * sizeof *point->members);
    return 1;
}

int sync_log_next_row(struct sync_log *log, struct collective_row *row, struct error *err)
{
    const int status = take(log, ROWS, err);
    if (status > 0)
        memcpy(row, log->next.bytes.data, sizeof *row);
    return status;
}
