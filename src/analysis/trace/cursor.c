#include "analysis/trace/cursor.h"

#include <assert.h>
#include <stdlib.h>

static struct window window_of(const struct cursor *cursor)
{
    return timeline_window(cursor->timeline, cursor->worker);
}

void cursor_open(struct cursor *cursor, const struct timeline *timeline, size_t worker)
{
    assert(worker < timeline->trace->worker_count);
    const struct stream *stream = timeline->trace->workers[worker].stream;
    *cursor = (struct cursor){
        .timeline = timeline, .worker = worker, .reader = {timeline->scope.env, stream}};
    const struct window window = window_of(cursor);
    cursor->span = stream_seek(stream, window.from);
    /* The span after the last that ends before the window's end may still begin inside it. */
    cursor->end = MIN(stream_seek(stream, window.to) + 1, stream->span_count);
    cursor->done = cursor->span == stream->span_count || window.from >= window.to;
}

void cursor_close(struct cursor *cursor)
{
    free(cursor->batch.items);
    free(cursor->decoded.items);
    span_reader_release(&cursor->reader);
    tracker_release(&cursor->tracker);
    *cursor = (struct cursor){0};
}

void cursor_swap_buffers(struct cursor *cursor, struct cursor_buffers *buffers)
{
    const struct cursor_buffers own = {cursor->batch, cursor->decoded, cursor->reader.bytes};
    cursor->batch = buffers->batch;
    cursor->decoded = buffers->decoded;
    cursor->reader.bytes = buffers->bytes;
    cursor->reader.count = 0;
    *buffers = own;
}

void cursor_buffers_release(struct cursor_buffers *buffers)
{
    free(buffers->batch.items);
    free(buffers->decoded.items);
    buf_release(&buffers->bytes);
    *buffers = (struct cursor_buffers){0};
}

static size_t count_before(const struct events *events, int64_t key)
{
    if (events->count == 0 || events->items[events->count - 1].key < key)
        return events->count;
    size_t count = 0;
    while (events->items[count].key < key)
        count++;
    return count;
}

static int add_cuts(struct cursor *cursor, enum event_kind kind, int64_t time, struct error *err)
{
    const size_t depth = cursor->tracker.stack.count;
    if (!ARRAY_RESERVE(&cursor->batch, depth))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < depth; i++)
        cursor->batch.items[cursor->batch.count++] = (struct event){
            .key = time,
            .time = time,
            .position = CUT_POSITION,
            .name = cursor->tracker.stack.items[kind == EVENT_ENTER ? i : depth - 1 - i],
            .kind = (uint8_t)kind};
    return 0;
}

/* Passes over what lies before the window, and enters the calls that are open when it begins. */
static int begin(struct cursor *cursor, size_t *skipped, struct error *err)
{
    const int64_t from = window_of(cursor).from;
    *skipped = count_before(&cursor->decoded, from);
    if (tracker_nest(&cursor->tracker, cursor->decoded.items, *skipped, NULL, err) < 0)
        return error_code(err);
    /* After a step back in time, an event in the window may be older than the window. */
    int64_t time = from;
    if (*skipped < cursor->decoded.count)
        time = MIN(time, MAX(cursor->tracker.floor, cursor->decoded.items[*skipped].time));
    cursor->begun = true;
    return add_cuts(cursor, EVENT_ENTER, time, err);
}

/* Fills the batch from the next span, with times still in ticks. */
static int read_span(struct cursor *cursor, struct error *err)
{
    const struct stream *stream = cursor->reader.stream;
    const char *bytes = span_read(&cursor->reader, cursor->span, err);
    size_t first = 0;
    if (!bytes ||
        tracker_decode(&cursor->tracker, &cursor->reader.span, bytes, &cursor->decoded, err) < 0 ||
        (!cursor->begun && begin(cursor, &first, err) < 0))
        return error_code(err);
    const int64_t to = window_of(cursor).to;
    const size_t end = count_before(&cursor->decoded, to);
    if (tracker_nest(&cursor->tracker, cursor->decoded.items + first, end - first, &cursor->batch,
                     err) < 0)
        return error_code(err);
    cursor->done = ++cursor->span == cursor->end;
    return cursor->done ? add_cuts(cursor, EVENT_LEAVE, MIN(to, stream->scan.key), err) : 0;
}

static int read_batch(struct cursor *cursor, struct error *err)
{
    cursor->batch.count = 0;
    if (read_span(cursor, err) < 0)
        return error_code(err);
    const int64_t origin = timeline_origin(cursor->timeline, cursor->worker);
    const int64_t tick = cursor->timeline->trace->tick;
    for (size_t i = 0; i < cursor->batch.count; i++)
        cursor->batch.items[i].time = ticks_to_ns(cursor->batch.items[i].time, origin, tick);
    return 0;
}

static int seek(struct cursor *cursor, struct error *err)
{
    return tracker_seek(&cursor->tracker, cursor->timeline->calls, cursor->worker, cursor->span,
                        err);
}

int cursor_next(struct cursor *cursor, struct error *err)
{
    if (!cursor->begun && !cursor->done && seek(cursor, err) < 0)
        return error_code(err);
    cursor->batch.count = 0;
    while (!cursor->done && cursor->batch.count == 0)
        if (read_batch(cursor, err) < 0)
            return error_code(err);
    return cursor->batch.count != 0;
}

static int keep_cuts(const struct events *batch, struct events *enters, struct events *leaves,
                     struct error *err)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct events *cuts = batch->items[i].kind == EVENT_ENTER ? enters : leaves;
        if (batch->items[i].position == CUT_POSITION && !ARRAY_PUSH(cuts, batch->items[i]))
            return FAIL_MEMORY(err);
    }
    return 0;
}

int cursor_cuts(const struct timeline *timeline, size_t worker, struct events *enters,
                struct events *leaves, struct error *err)
{
    struct cursor cursor;
    cursor_open(&cursor, timeline, worker);
    const struct stream *stream = cursor.reader.stream;
    /* An edge needs a look only if it lies inside the stream, or if calls are open at the end. */
    const bool left_open = calls_checkpoint(timeline->calls, worker, stream->span_count).frame;
    const bool at_start =
        !cursor.done && window_of(&cursor).from > stream_span(stream, 0).first_key;
    const bool at_end = !cursor.done && (left_open || window_of(&cursor).to <= stream->scan.key);
    int result = 0;
    if (at_start && (seek(&cursor, err) < 0 || read_batch(&cursor, err) < 0 ||
                     keep_cuts(&cursor.batch, enters, leaves, err) < 0))
        result = error_code(err);
    if (result == 0 && at_end && !cursor.done) {
        cursor.span = cursor.end - 1;
        cursor.begun = true;
        if (seek(&cursor, err) < 0 || read_batch(&cursor, err) < 0 ||
            keep_cuts(&cursor.batch, enters, leaves, err) < 0)
            result = error_code(err);
    }
    cursor_close(&cursor);
    return result;
}
