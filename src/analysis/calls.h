/*
 * The second layer of a trace's index: at the start of each span, the decoder's state and the calls
 * that are open. With it any span can be decoded alone. One cached pass makes it, which also finds
 * what is wrong with the events. A memo value.
 */
#ifndef RANKFS_ANALYSIS_CALLS_H
#define RANKFS_ANALYSIS_CALLS_H

#include "merge/trace.h"
#include "model/run.h"

/* Calls that nest deeper are left out, and reported. */
#define DEEPEST_CALL 100000

#define NO_TIME INT64_MIN

/* An open call. Checkpoints share the frames that they have in common. */
struct frame {
    uint32_t caller; /* an index + 1, or 0 */
    uint32_t name;
};

struct checkpoint {
    struct decoder_state decoder;
    int64_t floor;     /* the largest time of an event so far */
    uint32_t frame;    /* the innermost open call: an index + 1, or 0 */
    uint32_t overflow; /* open calls beyond DEEPEST_CALL */
};

struct call_totals {
    uint64_t events, messages, name_bytes;
    int64_t sync_mark; /* the time of the first one, or NO_TIME */
};

struct worker_calls {
    struct checkpoint *checkpoints; /* one for each span, and one for the end */
    ARRAY(struct frame) frames;
    ARRAY(uint32_t) counters; /* the names that it has values for */
    struct call_totals totals;
};

struct calls {
    const struct trace *trace; /* pinned */
    struct worker_calls *workers;
    struct problems problems; /* the trace's, and then those of its events */
};

const struct calls *calls_get(const struct scope *scope, const struct trace *trace,
                              struct error *err);

/* Follows one worker from a checkpoint on. A zeroed one is ready for replay_seek. */
struct replay {
    const struct trace *trace;
    size_t worker;
    struct decoder_state decoder;
    int64_t floor;
    ARRAY(uint32_t) stack; /* the names of the open calls, outermost first */
    uint32_t overflow;
    size_t lowest;             /* the least depth since the caller last set it */
    struct problems *problems; /* NULL, except in the pass that makes the checkpoints */
};

int replay_seek(struct replay *replay, const struct calls *calls, size_t worker, size_t span,
                struct error *err);

/* Replaces `events` by those of the next span, as they were recorded. */
int replay_decode(struct replay *replay, const struct span *span, const char *bytes,
                  struct events *events, struct error *err);

/*
 * Appends the next `count` recorded events to `out` as a viewer needs them: times never fall, a
 * leave also closes the calls that were left open inside it, and a leave of no open call is
 * dropped. `out` may be NULL, to follow only the stack.
 */
int replay_nest(struct replay *replay, const struct event *events, size_t count, struct events *out,
                struct error *err);

void replay_release(struct replay *replay);

#endif
