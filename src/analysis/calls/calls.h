/*
 * Checkpoints of every worker's call stack. For the start of each span they hold the decoder's
 * state and the calls that are open, so that any span can be decoded alone. One cached pass makes
 * them, and also finds what is wrong with the events. A memo value.
 */
#ifndef RANKFS_ANALYSIS_CALLS_CALLS_H
#define RANKFS_ANALYSIS_CALLS_CALLS_H

#include "analysis/calls/tracker.h"
#include "index/paged.h"
#include "run/run.h"

#define NO_TIME INT64_MIN

/*
 * An open call, as in the tracker. A checkpoint shares with the one before it the frames that have
 * not changed. It has no padding, since it is cached as bytes.
 */
struct frame {
    int64_t start;
    uint64_t inner;
    uint32_t caller; /* an index + 1, or 0 */
    uint32_t name, category, depth;
};

struct checkpoint {
    struct decoder_state decoder;
    int64_t floor;       /* the largest time of an event so far */
    uint32_t frame;      /* the innermost open call: an index + 1, or 0 */
    uint32_t overflow;   /* open calls beyond DEEPEST_CALL */
    uint64_t name_bytes; /* of all events so far */
};

struct call_totals {
    uint64_t events, messages, name_bytes;
    int64_t sync_mark; /* the time of the first one, or NO_TIME */
};

struct id_list {
    uint32_t *items;
    size_t count, capacity;
};

struct worker_calls {
    struct paged checkpoints; /* one for each span, and one for the end */
    /* They number names and categories for themselves, since other ids change as ranks appear. */
    struct paged frames;
    struct id_list names, categories; /* what those numbers stand for */
    struct id_list counters;          /* the names that it has values for */
    struct call_totals totals;
};

struct calls {
    const struct trace *trace; /* pinned */
    struct worker_calls *workers;
    size_t *order;            /* all workers' indexes, in numeric order */
    struct strtab categories; /* the paradigms' names, then those that the tracer recorded */
    struct problems problems; /* the trace's, and then those of its events */
};

const struct calls *calls_get(const struct scope *scope, const struct trace *trace,
                              struct error *err);

/*
 * The pinned value of `type` for this trace, or NULL. Its build function gets a
 * `const struct calls_scope *`, and the value may borrow from the calls. If the value depends on
 * the selection, pass that in the scope; otherwise pass scope_whole.
 */
struct calls_scope {
    const struct scope *scope;
    const struct calls *calls;
};
const void *calls_memo(const struct scope *scope, const struct trace *trace,
                       const struct memo_type *type, struct error *err);

/*
 * Copies: of the checkpoint at the start of a span, and of the frame that a checkpoint or another
 * frame names. A failure gives zeros, and sticks to the worker's stream.
 */
struct checkpoint calls_checkpoint(const struct calls *calls, size_t worker, size_t span);
struct frame calls_frame(const struct calls *calls, size_t worker, uint32_t number);

/* Puts a tracker, zeroed or used, at the start of a span; span_count gives the end. */
int tracker_seek(struct call_tracker *tracker, const struct calls *calls, size_t worker,
                 size_t span, struct error *err);

#endif
