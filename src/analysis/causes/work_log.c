#include "analysis/causes/work_log.h"

#include "analysis/waits/event_reader.h"
#include "base/scratch.h"
#include "base/varint.h"

#include <stdlib.h>

/* Limits on the slices that a worker keeps in memory, beside two for each site that it has had. */
enum {
    LEAST_SLICES = 32,
    MOST_SLICES = 1024
};

struct slice {
    int64_t end; /* it starts where the one before it ends */
    uint32_t site;
};

struct total {
    int64_t ns, at;
    uint32_t site;
};

/* In the file it is a series of numbers: how many totals, the totals, and then the slices. */
struct block {
    int64_t start;
    uint64_t offset, size;
};

struct history {
    struct event_reader reader; /* its event is the next enter or leave */
    bool begun;
    uint32_t path;
    uint32_t unlisted; /* open calls within `path` that have no path of their own */
    uint32_t previous; /* the path of the communication call that has just ended, or SITE_ROOT */

    int64_t floor;      /* what lies before it is forgotten */
    int64_t start, now; /* of `slices` */
    ARRAY(struct slice) slices;
    ARRAY(struct block) blocks;
    ARRAY(struct total) totals; /* of the blocks */
};

struct work_log {
    const struct timeline *timeline;
    struct sites *sites;
    struct history *workers;
    size_t most_slices;
    struct read_ahead *ahead;
    struct scratch file;
    struct buf block;
    struct work spilled;
};

void work_release(struct work *work)
{
    free(work->by_site.items);
    free(work->used.items);
}

static bool work_clear(struct work *work, size_t site_count)
{
    for (size_t i = 0; i < work->used.count; i++)
        work->by_site.items[work->used.items[i]] = (struct site_time){0};
    work->used.count = 0;
    while (work->by_site.count < site_count)
        if (!ARRAY_PUSH(&work->by_site, (struct site_time){0}))
            return false;
    return ARRAY_RESERVE(&work->used, site_count);
}

static void work_add(struct work *work, uint32_t site, int64_t ns, int64_t at)
{
    struct site_time *time = &work->by_site.items[site];
    if (!time->listed)
        work->used.items[work->used.count++] = site;
    *time = (struct site_time){time->ns + ns, MAX(time->at, at), true};
}

struct work_log *work_log_new(const struct timeline *timeline, struct read_ahead *ahead,
                              struct sites *sites, struct error *err)
{
    const size_t room = env_memory_for_results(timeline->scope.env) / 8 / sizeof(struct slice) /
                        MAX(timeline->worker_count, 1);
    struct work_log *log = malloc(sizeof *log);
    struct history *workers = array_new(timeline->trace->worker_count, sizeof *workers);
    if (log && workers) {
        *log = (struct work_log){timeline, sites, workers,
                                 MIN(MAX(room, LEAST_SLICES), MOST_SLICES), ahead};
        return log;
    }
    free(log);
    free(workers);
    error_set(err, ENOMEM, "out of memory");
    return NULL;
}

void work_log_free(struct work_log *log)
{
    if (!log)
        return;
    for (size_t i = 0; i < log->timeline->trace->worker_count; i++) {
        event_reader_close(&log->workers[i].reader);
        free(log->workers[i].slices.items);
        free(log->workers[i].blocks.items);
        free(log->workers[i].totals.items);
    }
    free(log->workers);
    scratch_release(&log->file);
    buf_release(&log->block);
    work_release(&log->spilled);
    free(log);
}

void work_log_forget(struct work_log *log, uint32_t worker, int64_t time)
{
    log->workers[worker].floor = MAX(log->workers[worker].floor, time);
}

static void drop_slices(struct history *history, size_t count)
{
    struct slice *slices = history->slices.items;
    history->start = slices[count - 1].end;
    history->slices.count -= count;
    memmove(slices, slices + count, history->slices.count * sizeof *slices);
}

static bool add_to_totals(struct work_log *log, struct history *history, size_t count)
{
    struct work *sums = &log->spilled;
    if (!work_clear(sums, log->sites->count))
        return false;
    for (size_t i = 0; i < history->totals.count; i++) {
        const struct total *total = &history->totals.items[i];
        work_add(sums, total->site, total->ns, total->at);
    }
    int64_t start = history->start;
    for (size_t i = 0; i < count; start = history->slices.items[i++].end)
        work_add(sums, history->slices.items[i].site, history->slices.items[i].end - start, start);
    history->totals.count = 0;
    for (size_t i = 0; i < sums->used.count; i++) {
        const uint32_t site = sums->used.items[i];
        const struct site_time *time = &sums->by_site.items[site];
        if (!ARRAY_PUSH(&history->totals, (struct total){time->ns, time->at, site}))
            return false;
    }
    return true;
}

/* Moves the oldest `count` slices into a block. */
static int spill(struct work_log *log, struct history *history, size_t count, struct error *err)
{
    if (!add_to_totals(log, history, count))
        return FAIL_MEMORY(err);
    char *const room =
        buf_room(&log->block, (1 + 2 * (history->totals.count + count)) * LONGEST_VARINT);
    if (!room)
        return FAIL_MEMORY(err);
    char *out = put_varint(room, history->totals.count);
    for (size_t i = 0; i < history->totals.count; i++)
        out = put_varint(put_varint(out, history->totals.items[i].site),
                         (uint64_t)history->totals.items[i].ns);
    int64_t start = history->start;
    for (size_t i = 0; i < count; start = history->slices.items[i++].end)
        out = put_varint(put_varint(out, history->slices.items[i].site),
                         (uint64_t)(history->slices.items[i].end - start));
    const struct block block = {history->start, scratch_size(&log->file), (uint64_t)(out - room)};
    drop_slices(history, count);
    return ARRAY_PUSH(&history->blocks, block) ? scratch_add(&log->file, room, block.size, err)
                                               : FAIL_MEMORY(err);
}

static int make_room(struct work_log *log, struct history *history, struct error *err)
{
    size_t forgotten;
    BISECT(forgotten, history->slices.count,
           history->slices.items[forgotten].end <= history->floor);
    if (forgotten) {
        history->blocks.count = history->totals.count = 0;
        drop_slices(history, forgotten);
    }
    const size_t kept = log->most_slices / 2;
    return history->slices.count > kept + kept / 2
               ? spill(log, history, history->slices.count - kept, err)
               : 0;
}

static int add_slice(struct work_log *log, struct history *history, uint32_t site, int64_t end,
                     struct error *err)
{
    if (end <= history->now)
        return 0;
    if (history->slices.count >= log->most_slices + 2 * history->totals.count &&
        make_room(log, history, err) < 0)
        return error_code(err);
    history->now = end;
    return site != NO_SITE && ARRAY_PUSH(&history->slices, (struct slice){end, site})
               ? 0
               : FAIL_MEMORY(err);
}

/* After the last event comes one that is never reached. */
static int read_event(struct history *history, struct error *err)
{
    struct walk_event *event = &history->reader.event;
    int status;
    do
        status = event_reader_next(&history->reader, err);
    while (status > 0 && event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE);
    if (status == 0)
        *event = (struct walk_event){.time = INT64_MAX, .kind = EVENT_LEAVE};
    return status;
}

static int take_event(struct work_log *log, struct history *history, struct error *err)
{
    const struct walk_event *event = &history->reader.event;
    history->previous = SITE_ROOT;
    if (event->kind == EVENT_ENTER) {
        const uint32_t path =
            history->unlisted ? history->path : sites_call(log->sites, history->path, event->name);
        if (path == NO_SITE)
            return FAIL_MEMORY(err);
        history->unlisted += path == history->path;
        history->path = path;
    } else if (history->unlisted) {
        history->unlisted--;
    } else {
        const struct site *left = &log->sites->items[history->path];
        history->previous = left->role == ROLE_COMMUNICATION ? history->path : SITE_ROOT;
        history->path = left->parent;
    }
    return read_event(history, err);
}

static uint32_t current_site(const struct work_log *log, const struct history *history)
{
    const struct walk_event *next = &history->reader.event;
    const bool in_gap = history->previous != SITE_ROOT && next->kind == EVENT_ENTER &&
                        call_communicates(trace_call(log->timeline->trace, next->name).kind);
    return in_gap ? sites_gap(log->sites, history->previous, next->name) : history->path;
}

int work_log_advance(struct work_log *log, uint32_t worker, int64_t until, struct error *err)
{
    struct history *history = &log->workers[worker];
    if (!history->begun) {
        history->begun = true;
        event_reader_open(&history->reader, log->ahead, log->timeline, worker);
        if (read_event(history, err) < 0)
            return error_code(err);
    }
    for (;;) {
        const int64_t next = history->reader.event.time;
        if (add_slice(log, history, current_site(log, history), MIN(next, until), err) < 0)
            return error_code(err);
        if (next >= until)
            return 0;
        if (take_event(log, history, err) < 0)
            return error_code(err);
    }
}

int work_log_wait(struct work_log *log, uint32_t worker, int64_t until, int64_t *ns, uint32_t *path,
                  struct error *err)
{
    struct history *history = &log->workers[worker];
    *ns = MAX(until - history->now, 0);
    if (add_slice(log, history, SITE_WAITING, until, err) < 0 ||
        work_log_advance(log, worker, until, err) < 0)
        return error_code(err);
    *path = history->path;
    return 0;
}

/* The part of a slice that lies in the interval. Waiting has no upper limit. */
static void add_part(struct work *work, uint32_t site, int64_t start, int64_t end, int64_t from,
                     int64_t until)
{
    start = MAX(start, from);
    end = site == SITE_WAITING ? end : MIN(end, until);
    if (start < end)
        work_add(work, site, end - start, start);
}

/* Adds what the blocks hold from `from` on. */
static int sum_blocks(struct work_log *log, const struct history *history, int64_t from,
                      struct work *work, struct error *err)
{
    size_t after;
    BISECT(after, history->blocks.count, history->blocks.items[after].start <= from);
    const struct block *block = &history->blocks.items[MAX(after, 1) - 1];
    const uint8_t *in = (const uint8_t *)buf_room(&log->block, block->size);
    if (!in)
        return FAIL_MEMORY(err);
    if (scratch_read(&log->file, log->block.data, block->size, block->offset, err) < 0)
        return error_code(err);
    const uint8_t *const end = in + block->size;
    for (size_t i = 0; i < history->totals.count; i++) {
        const struct total *total = &history->totals.items[i];
        work_add(work, total->site, total->ns, total->at);
    }
    for (uint64_t count = take_varint(&in); count; count--) {
        const uint32_t site = (uint32_t)take_varint(&in);
        work_add(work, site, -(int64_t)take_varint(&in), 0);
    }
    for (int64_t start = block->start; in < end;) {
        const uint32_t site = (uint32_t)take_varint(&in);
        const int64_t length = (int64_t)take_varint(&in);
        add_part(work, site, start, start + length, from, INT64_MAX);
        start += length;
    }
    return 0;
}

/* Points come in the order of time, so `until` lies among the slices in memory, or just before. */
int work_log_sum(struct work_log *log, uint32_t worker, int64_t *from, int64_t until,
                 struct work *work, struct error *err)
{
    const struct history *history = &log->workers[worker];
    if (work_log_advance(log, worker, until, err) < 0)
        return error_code(err);
    if (!work_clear(work, log->sites->count))
        return FAIL_MEMORY(err);
    *from = MAX(*from, history->floor);
    const struct slice *slices = history->slices.items;
    for (size_t i = history->slices.count; i-- > 0 && slices[i].end > *from;)
        add_part(work, slices[i].site, i ? slices[i - 1].end : history->start, slices[i].end, *from,
                 until);
    return *from < history->start && history->blocks.count
               ? sum_blocks(log, history, *from, work, err)
               : 0;
}
