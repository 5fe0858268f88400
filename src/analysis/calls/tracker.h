/*
 * Decodes one worker's events span by span, and keeps its call stack. Start it zeroed but for
 * `trace` and `worker`, or in the middle of a stream with tracker_seek (calls.h). Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_CALLS_TRACKER_H
#define RANKFS_ANALYSIS_CALLS_TRACKER_H

#include "model/trace.h"

/* Calls that nest deeper are left out, and reported. */
#define DEEPEST_CALL 100000

#define NO_CALLER UINT32_MAX

/* What is known of an open call besides its name. Times are in ticks. */
struct call_timer {
    int64_t start;
    uint64_t inner;    /* the time in those of its own calls that have ended */
    uint32_t category; /* the id + 1 of the one that the tracer recorded, or 0 */
};

struct ended_call {
    int64_t key; /* of the event that ended it */
    int64_t start, end;
    uint64_t own;
    uint32_t name, caller, depth, category;
};

struct call_tracker {
    const struct trace *trace;
    size_t worker;
    struct decoder_state decoder;
    int64_t floor;                   /* the latest time so far */
    ARRAY(uint32_t) stack;           /* the names of the open calls, outermost first */
    ARRAY(struct call_timer) timers; /* as many; its own count is not kept */
    uint32_t overflow;               /* how many open calls are beyond DEEPEST_CALL */
    size_t lowest;                   /* the least depth since the caller last set it */
    struct problems *problems;       /* NULL, except in the pass that makes the checkpoints */

    /* Optional: */
    const struct strtab *categories;
    struct ended_call *ended; /* is advanced; has room for each open call and each event to come */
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

/* Ends all open calls, at a time that is their key too. */
void tracker_end_all(struct call_tracker *tracker, int64_t time);

/* Makes room for `more` open calls. */
int tracker_reserve(struct call_tracker *tracker, size_t more, struct error *err);

void tracker_release(struct call_tracker *tracker);

#endif
