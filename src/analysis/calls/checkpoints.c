/* Reads the checkpoints and frames of calls.h. They may come from the cache, so each is checked. */
#include "analysis/calls/calls.h"

#include <assert.h>

struct checkpoint calls_checkpoint(const struct calls *calls, size_t worker, size_t span)
{
    const struct worker_calls *own = &calls->workers[worker];
    struct checkpoint checkpoint;
    if (paged_get(&own->checkpoints, span, &checkpoint) && checkpoint.frame <= own->frames.count)
        return checkpoint;
    stream_set_damaged(calls->trace->workers[worker].stream);
    return (struct checkpoint){0};
}

struct frame calls_frame(const struct calls *calls, size_t worker, uint32_t number)
{
    const struct worker_calls *own = &calls->workers[worker];
    assert(number > 0);
    struct frame frame;
    if (!paged_get(&own->frames, number - 1, &frame) || frame.caller >= number ||
        frame.depth >= DEEPEST_CALL || frame.name >= own->names.count ||
        frame.category > own->categories.count) {
        stream_set_damaged(calls->trace->workers[worker].stream);
        return (struct frame){0};
    }
    frame.name = own->names.items[frame.name];
    frame.category = frame.category ? own->categories.items[frame.category - 1] + 1 : 0;
    return frame;
}

int tracker_seek(struct call_tracker *tracker, const struct calls *calls, size_t worker,
                 size_t span, struct error *err)
{
    const struct stream *stream = calls->trace->workers[worker].stream;
    const struct checkpoint checkpoint = calls_checkpoint(calls, worker, span);
    const size_t depth =
        checkpoint.frame ? calls_frame(calls, worker, checkpoint.frame).depth + 1 : 0;
    tracker->stack.count = 0;
    if (tracker_reserve(tracker, depth, err) < 0)
        return error_code(err);
    size_t left = depth;
    for (uint32_t at = checkpoint.frame; at; left--) {
        const struct frame frame = calls_frame(calls, worker, at);
        if (frame.depth + 1 != left)
            break;
        tracker->stack.items[frame.depth] = frame.name;
        tracker->timers.items[frame.depth] =
            (struct call_timer){frame.start, frame.inner, frame.category};
        at = frame.caller;
    }
    if (left)
        stream_set_damaged(stream);
    if (stream_check(stream, err) < 0)
        return error_code(err);
    tracker->lowest = tracker->stack.count = depth;
    tracker->trace = calls->trace;
    tracker->worker = worker;
    tracker->decoder = checkpoint.decoder;
    tracker->floor = checkpoint.floor;
    tracker->overflow = checkpoint.overflow;
    return 0;
}
