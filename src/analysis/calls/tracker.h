/*
 * Decodes one worker's events span by span, and keeps its call stack. Start it zeroed but for
 * `trace` and `worker`, or in the middle of a stream with tracker_seek (calls.h). Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_CALLS_TRACKER_H
#define RANKFS_ANALYSIS_CALLS_TRACKER_H

#include "model/trace.h"

/* Calls that nest deeper are left out, and reported. */
#define DEEPEST_CALL 100000

struct call_tracker {
    const struct trace *trace;
    size_t worker;
    struct decoder_state decoder;
    int64_t floor;             /* the latest time so far */
    ARRAY(uint32_t) stack;     /* the names of the open calls, outermost first */
    uint32_t overflow;         /* how many open calls are beyond DEEPEST_CALL */
    size_t lowest;             /* the least depth since the caller last set it */
    struct problems *problems; /* NULL, except in the pass that makes the checkpoints */
};

/* Replaces `events` by those of the next span, as they were recorded. */
int tracker_decode(struct call_tracker *tracker, const struct span *span, const char *bytes,
                   struct events *events, struct error *err);

/*
 * Appends the next `count` recorded events to `out` as a viewer needs them: times never fall, a
 * leave also closes the calls that were left open inside it, and a leave of no open call is
 * dropped. `out` may be NULL, to follow only the stack.
 */
int tracker_nest(struct call_tracker *tracker, const struct event *events, size_t count,
                 struct events *out, struct error *err);

void tracker_release(struct call_tracker *tracker);

#endif
