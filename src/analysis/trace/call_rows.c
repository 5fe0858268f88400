#include "analysis/trace/call_rows.h"

#include <stdlib.h>

static const struct stream *stream_of(const struct call_rows *rows, size_t worker)
{
    return rows->timeline->trace->workers[worker].stream;
}

/* Leaves the tracker before the first event from `key` on, and gives that event's time. */
static int seek_key(struct call_tracker *tracker, const struct call_rows *rows, size_t worker,
                    int64_t key, struct events *decoded, int64_t *next, struct error *err)
{
    const struct timeline *timeline = rows->timeline;
    const size_t index = stream_seek(stream_of(rows, worker), key);
    *next = key;
    if (index == stream_of(rows, worker)->span_count)
        return stream_check(stream_of(rows, worker), err);
    struct span_reader reader = {timeline->scope.env, stream_of(rows, worker), index + 1};
    const char *bytes = span_read(&reader, index, err);
    tracker->categories = &timeline->calls->categories;
    int result =
        bytes ? tracker_seek(tracker, timeline->calls, worker, index, err) : error_code(err);
    if (result == 0)
        result = tracker_decode(tracker, &reader.span, bytes, decoded, err);
    if (result == 0) {
        size_t before;
        BISECT(before, decoded->count, decoded->items[before].key < key);
        result = tracker_nest(tracker, decoded->items, before, NULL, err);
        if (before < decoded->count)
            *next = MAX(tracker->floor, decoded->items[before].time);
    }
    span_reader_release(&reader);
    return result;
}

static int find_start(void *arg, size_t step, struct error *err)
{
    const struct call_rows *rows = arg;
    const size_t worker = rows->timeline->workers[step];
    const int64_t from = timeline_window(rows->timeline, worker).from;
    struct window_start *start = &rows->starts[worker];
    struct call_tracker tracker = {0};
    struct events decoded = {0};
    int result = seek_key(&tracker, rows, worker, from, &decoded, &start->time, err);
    /* After a step back in time, an event in the window may be older than the window. */
    start->time = MIN(start->time, from);
    start->own = array_new(tracker.stack.count, sizeof *start->own);
    if (result == 0 && !start->own)
        result = FAIL_MEMORY(err);
    start->depth = result == 0 ? tracker.stack.count : 0;
    for (size_t i = 0; i < start->depth; i++) {
        const struct call_timer *call = &tracker.timers.items[i];
        const int64_t until = i + 1 < start->depth ? call[1].start : start->time;
        start->own[i] = (uint64_t)until - (uint64_t)call->start - call->inner;
    }
    tracker_release(&tracker);
    free(decoded.items);
    return result;
}

int call_rows_open(struct call_rows *rows, const struct timeline *timeline, struct error *err)
{
    *rows = (struct call_rows){timeline};
    if (timeline->from == INT64_MIN)
        return 0;
    rows->starts = array_new(timeline->trace->worker_count, sizeof *rows->starts);
    return rows->starts ? pool_for(env_readers(timeline->scope.env), timeline->worker_count,
                                   find_start, rows, err)
                        : FAIL_MEMORY(err);
}

void call_rows_release(struct call_rows *rows)
{
    for (size_t i = 0; rows->starts && i < rows->timeline->trace->worker_count; i++)
        free(rows->starts[i].own);
    free(rows->starts);
    *rows = (struct call_rows){0};
}

static int begin_rows(struct call_tracker *tracker, size_t events, struct span_calls *out,
                      struct error *err)
{
    out->room->size = 0;
    out->calls = tracker->ended =
        (void *)buf_room(out->room, (tracker->stack.count + events) * sizeof *tracker->ended);
    return out->calls ? 0 : FAIL_MEMORY(err);
}

static void end_rows(const struct call_rows *rows, const struct call_tracker *tracker,
                     struct span_calls *out)
{
    out->count = (size_t)(tracker->ended - out->calls);
    const struct window_start *start = rows->starts ? &rows->starts[tracker->worker] : NULL;
    for (struct ended_call *call = tracker->ended - out->count; start && call != tracker->ended;
         call++) {
        if (call->start < start->time && call->end >= start->time && call->depth < start->depth) {
            call->start = start->time;
            call->own -= start->own[call->depth];
        }
    }
}

int call_rows_of_span(const struct call_rows *rows, size_t worker, size_t index, const char *bytes,
                      struct span_calls *out, struct error *err)
{
    const struct calls *calls = rows->timeline->calls;
    const struct span span = stream_span(stream_of(rows, worker), index);
    struct call_tracker tracker = {.categories = &calls->categories};
    const bool done =
        tracker_seek(&tracker, calls, worker, index, err) == 0 &&
        tracker_decode(&tracker, &span, bytes, out->decoded, err) == 0 &&
        begin_rows(&tracker, out->decoded->count, out, err) == 0 &&
        tracker_nest(&tracker, out->decoded->items, out->decoded->count, out->nested, err) == 0;
    if (done && index + 1 == stream_of(rows, worker)->span_count)
        tracker_end_all(&tracker, span.last_key);
    if (done)
        end_rows(rows, &tracker, out);
    tracker_release(&tracker);
    return done ? 0 : error_code(err);
}

int call_rows_at_end(const struct call_rows *rows, size_t worker, struct span_calls *out,
                     struct error *err)
{
    const struct window window = timeline_window(rows->timeline, worker);
    out->count = 0;
    if (window.to == INT64_MAX || window.from >= window.to)
        return 0;
    struct call_tracker tracker = {.worker = worker};
    int64_t next;
    const bool done = seek_key(&tracker, rows, worker, window.to, out->decoded, &next, err) == 0 &&
                      begin_rows(&tracker, 0, out, err) == 0;
    if (done) {
        tracker_end_all(&tracker, window.to);
        end_rows(rows, &tracker, out);
    }
    tracker_release(&tracker);
    return done ? 0 : error_code(err);
}

/* How many of the calls that are open at a span's start began before the window. */
static size_t count_cut_calls(const struct call_rows *rows, size_t worker, size_t index)
{
    const struct calls *calls = rows->timeline->calls;
    for (uint32_t at = calls_checkpoint(calls, worker, index).frame; at;) {
        const struct frame frame = calls_frame(calls, worker, at);
        if (frame.start < rows->starts[worker].time)
            return frame.depth + 1;
        at = frame.caller;
    }
    return 0;
}

bool call_rows_are_cut(const struct call_rows *rows, size_t worker, size_t index)
{
    if (!rows->starts || rows->starts[worker].depth == 0)
        return false;
    /* Such calls are the outermost ones, so it is enough to count them. */
    return count_cut_calls(rows, worker, index) != count_cut_calls(rows, worker, index + 1) ||
           index + 1 == stream_of(rows, worker)->span_count;
}
