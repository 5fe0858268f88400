/*
 * A tracer that is shut down in mid-run ends the open calls itself. TAU records the signal and then
 * leaves each call. EZTrace leaves only the outermost, or enters a call of its own. The ending is
 * what was open before that.
 */
#include "analysis/trace/ending.h"

#include <stdlib.h>

enum {
    /* More than a tracer writes while it shuts down; TAU adds some hundred records of metadata. */
    SHUTDOWN_BYTES = 64 << 10
};

struct replay {
    const struct timeline *timeline;
    size_t worker;
    int64_t to;     /* no event with this key or a later one is replayed */
    uint64_t limit; /* nor one from this position on */
    struct call_tracker tracker;
    struct event shutdown; /* its position is UINT64_MAX if there is none */
    int64_t last_call;     /* the time of the last enter or leave */
    bool signalled, flushed;
};

static int take_event(struct replay *replay, const struct event *event, struct error *err)
{
    const size_t depth = replay->tracker.stack.count;
    if (tracker_nest(&replay->tracker, event, 1, NULL, err) < 0)
        return error_code(err);
    if (event->kind <= EVENT_LEAVE)
        replay->last_call = replay->tracker.floor;
    if (replay->signalled || event->kind > EVENT_MARK)
        return 0;
    const struct name_info info = replay->timeline->trace->name_info.items[event->name];
    const bool by_tracer = info.call.paradigm == PARADIGM_TRACER;
    const bool closes =
        replay->tracker.stack.count + 1 < depth ||
        (event->kind == EVENT_ENTER && by_tracer && info.call.kind == CALL_FINALIZE);
    replay->flushed = info.flags & NAME_FLUSH;
    replay->signalled = info.flags & NAME_SIGNAL;
    if (replay->signalled || (closes && replay->shutdown.position == UINT64_MAX))
        replay->shutdown = *event;
    else if (event->kind == EVENT_ENTER && !by_tracer)
        replay->shutdown.position = UINT64_MAX;
    return 0;
}

static int replay_tail(struct replay *replay, struct error *err)
{
    const struct timeline *timeline = replay->timeline;
    const struct stream *stream = timeline->trace->workers[replay->worker].stream;
    const size_t end = MIN(stream_seek(stream, replay->to) + 1, stream->span_count);
    size_t span = end - 1;
    for (uint64_t bytes = stream_span(stream, span).length; span > 0 && bytes < SHUTDOWN_BYTES;)
        bytes += stream_span(stream, --span).length;
    struct span_reader reader = {timeline->scope.env, stream, end};
    struct events events = {0};
    int result = tracker_seek(&replay->tracker, timeline->calls, replay->worker, span, err);
    replay->last_call = replay->tracker.floor;
    for (; result == 0 && span < end; span++) {
        const char *bytes = span_read(&reader, span, err);
        result = bytes ? tracker_decode(&replay->tracker, &reader.span, bytes, &events, err)
                       : error_code(err);
        for (size_t i = 0; result == 0 && i < events.count; i++)
            if (events.items[i].key < replay->to && events.items[i].position < replay->limit)
                result = take_event(replay, &events.items[i], err);
    }
    span_reader_release(&reader);
    free(events.items);
    return result;
}

static bool is_in_program(const struct trace *trace, const struct ending *ending)
{
    for (size_t i = 0; i < ending->stack.count; i++)
        if (trace_call(trace, ending->stack.items[i]).paradigm != PARADIGM_TRACER)
            return true;
    return false;
}

static enum ending_kind kind_of(const struct replay *whole, const struct trace_worker *worker)
{
    if (whole->signalled)
        return ENDING_SIGNAL;
    if (whole->to <= worker->stream->scan.key)
        return ENDING_WINDOW;
    if (worker->unfinished)
        return worker->marks_flushes && !whole->flushed ? ENDING_SNAPSHOT : ENDING_FLUSH;
    return whole->shutdown.position == UINT64_MAX ? ENDING_SNAPSHOT : ENDING_CLOSED;
}

static int find(struct ending *ending, struct replay *replay, struct error *err)
{
    const struct trace *trace = replay->timeline->trace;
    const struct trace_worker *worker = &trace->workers[replay->worker];
    if (replay_tail(replay, err) < 0)
        return error_code(err);
    ending->kind = kind_of(replay, worker);
    if (ending->kind == ENDING_SIGNAL || ending->kind == ENDING_CLOSED) {
        ending->signal = replay->signalled ? replay->shutdown.name : STRTAB_NONE;
        ending->time = timeline_ns(replay->timeline, replay->worker, replay->shutdown.key);
        ending->position = replay->limit = replay->shutdown.position;
        if (replay_tail(replay, err) < 0)
            return error_code(err);
    }
    if (replay->last_call > INT64_MIN)
        ending->last_time = timeline_ns(replay->timeline, replay->worker, replay->last_call);
    for (size_t i = 0; i < replay->tracker.stack.count; i++)
        if (!ARRAY_PUSH(&ending->stack, replay->tracker.stack.items[i]))
            return FAIL_MEMORY(err);
    if (ending->kind != ENDING_SIGNAL && ending->kind != ENDING_WINDOW && !worker->unfinished &&
        !is_in_program(trace, ending)) {
        ending->kind = ENDING_COMPLETE;
        ending->stack.count = 0;
    }
    return 0;
}

int ending_find(struct ending *ending, const struct timeline *timeline, size_t worker,
                struct error *err)
{
    ending->stack.count = 0;
    *ending =
        (struct ending){ENDING_EMPTY, ending->stack, STRTAB_NONE, UINT64_MAX, NO_TIME, NO_TIME};
    if (timeline->trace->workers[worker].stream->span_count == 0)
        return 0;
    struct replay replay = {timeline, worker, timeline_window(timeline, worker).to, UINT64_MAX,
                            .shutdown.position = UINT64_MAX};
    const int result = find(ending, &replay, err);
    tracker_release(&replay.tracker);
    return result;
}

void ending_release(struct ending *ending)
{
    free(ending->stack.items);
}

int ending_interruption(int64_t *time, const struct timeline *timeline, size_t worker,
                        struct error *err)
{
    *time = NO_TIME;
    if (timeline_window(timeline, worker).to <= timeline->trace->workers[worker].stream->scan.key)
        return 0;
    struct ending ending = {0};
    const int result = ending_find(&ending, timeline, worker, err);
    bool interrupted = ending.kind == ENDING_SIGNAL;
    for (size_t i = 0; i < ending.stack.count; i++)
        interrupted |= call_communicates(trace_call(timeline->trace, ending.stack.items[i]).kind);
    *time = interrupted ? ending.last_time : NO_TIME;
    ending_release(&ending);
    return result;
}
