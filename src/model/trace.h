/*
 * A trace: each worker's stream, and the way to decode a span of it into events. A format that
 * provides one gets every view of traces. It makes the trace the first member of a memo value.
 */
#ifndef RANKFS_MODEL_TRACE_H
#define RANKFS_MODEL_TRACE_H

#include "base/strtab.h"
#include "index/stream.h"
#include "model/call_kind.h"
#include "model/event.h"
#include "model/finding.h"
#include "run/worker.h"

/* What a worker's track shows. Only threads run the program's own code. */
enum worker_kind {
    WORKER_THREAD,
    WORKER_GPU_STREAM,
    WORKER_ASYNC,    /* operations that overlap, and belong to no thread */
    WORKER_COUNTERS, /* the values that a process records beside its threads' events */
    WORKER_METRIC    /* a sensor that is read on its own, such as a node's power */
};

struct trace_worker {
    struct worker id;
    const char *file;            /* borrowed; relative to RESULTS */
    const char *label;           /* borrowed; what a viewer adds to its name; may be NULL */
    const struct stream *stream; /* borrowed */
    bool unfinished;             /* the format has already reported that it stops short */
    bool unsettled;              /* its names are being rewritten, so a follower should wait */
    /* If it is unfinished and does not end in a NAME_FLUSH, it has all that its thread had done. */
    bool marks_flushes;
    enum worker_kind kind;
    bool has_all_counters; /* of its rank, so that their names alone tell them apart */
    uint32_t device;       /* of a GPU stream: the number of its GPU */
};

enum name_flag {
    NAME_SYNC_MARK = 1 << 0,    /* a mark that the tracer sets on all ranks at the same moment */
    NAME_THROTTLED = 1 << 1,    /* a call so frequent that the tracer stopped recording it */
    NAME_MOVES_MEMORY = 1 << 2, /* on a GPU, a copy or a memset and no kernel */
    NAME_FLUSH = 1 << 3,        /* the tracer writes its buffer out, because that is full */
    NAME_SIGNAL = 1 << 4,       /* a signal ends the program; all later events are the tracer's */
    NAME_FAULT = 1 << 5         /* beside NAME_SIGNAL: the program's own error raised it */
};

/* What the format knows of a name. It has no padding, since it is hashed and cached as bytes. */
struct name_info {
    struct call_type call; /* zero for the name of anything but a call */
    uint8_t flags;
};

/* What decoding carries from span to span. Zero at the start of a stream. */
struct decoder_state {
    uint64_t own[2];
};

struct decoding {
    size_t worker;
    const struct span *span;
    const char *bytes;
    struct decoder_state state; /* before the span; updated to after it */
    /* NULL except in the one pass that looks for them. "Unfinished" ones become errors at the end.
     */
    struct problems *problems;
};

/* A run of a trace's `members`. */
struct communicator {
    size_t first, count;
};

/*
 * A framework's profiler records the same time on many tracks and under many names. Its format then
 * derives further traces from the recorded one, on the same clock. Otherwise one serves for all.
 */
enum trace_aspect {
    ASPECT_RECORDED, /* for timelines */
    ASPECT_THREADS, /* for profiles: one stack for each thread or stream, and one name for a call */
    ASPECT_RANKS    /* for waits: one worker for each rank, which does what holds the rank up */
};

/* One rank's round of the program's main loop. Times are in ticks, and the ends are excluded. */
struct step {
    int64_t number;
    int64_t host_start, host_end; /* on its main thread */
    int64_t start, end;           /* on its GPU, which lags behind; without one, the same */
    uint32_t rank;
};

/* What a format had to assume, or could not find out, to tie the ranks together. */
struct trace_caveat {
    enum basis basis;
    bool of_work;     /* it bears on what is work and what is waiting, too */
    const char *text; /* borrowed; the reason in one sentence, and then any advice */
};

struct scope;
struct trace;

struct trace_ops {
    /* Appends the span's events. There is room for as many as the span has records. */
    void (*decode)(const struct trace *trace, struct decoding *decoding, struct events *out);
    /*
     * A hash of the names and kinds that decoding takes from elsewhere, for this span and those
     * before it. If NULL, the trace's identity stands for them.
     */
    uint64_t (*context_hash)(const struct trace *trace, size_t worker, const struct span *span);
    /* Optional; see trace_aspect. */
    const struct trace *(*aspect)(const struct scope *scope, enum trace_aspect aspect,
                                  struct error *err);
};

struct trace {
    const struct trace_ops *ops;
    struct trace_worker *workers; /* owned; in the order in which they win ties */
    size_t worker_count;
    struct strtab names;
    ARRAY(struct name_info) name_info; /* by name */
    int64_t tick;                      /* nanoseconds in a unit of keys and times */
    uint32_t channel_count;            /* every message's channel is below this */
    bool exact_channels;               /* messages are known to match as model/event.h says */
    bool sampled; /* calls are inferred from samples, so their starts and ends are inexact */
    ARRAY(struct communicator) communicators; /* those of collectives, if the format names them */
    ARRAY(uint32_t) members;                  /* world ranks */
    uint32_t world_size;                      /* how many ranks the job had, or 0 if not known */
    bool dated;                               /* it is known when the run was */
    int64_t epoch;                            /* then the time 0, in ns since 1970 */
    struct problems problems;
    uint64_t identity; /* set by trace_seal */

    /* Only of a derived trace: */
    enum trace_aspect aspect;
    const struct trace *recorded; /* borrowed */
    ARRAY(struct step) steps;     /* by rank, and then by time */
    ARRAY(struct trace_caveat) caveats;
};

/* That aspect of the scope's trace, which may be `trace` itself; pinned, or NULL. */
const struct trace *trace_aspect(const struct scope *scope, const struct trace *trace,
                                 enum trace_aspect aspect, struct error *err);

/* Returns the first of a rank's steps, and sets how many it has. */
const struct step *trace_steps_of(const struct trace *trace, uint32_t rank, size_t *count);

/*
 * Of an ASPECT_RANKS trace: the step that a worker is in at a time on its own clock, or else the
 * nearest before it, or else its first. NULL if it has none.
 */
const struct step *trace_step_at(const struct trace *trace, size_t worker, int64_t ticks);

/* The name's id, with `flags` added to it. STRTAB_NONE without memory. */
uint32_t trace_name(struct trace *trace, struct str name, unsigned flags);

/* The same for a call. Of calls that share a name, the first with a paradigm gives the type. */
uint32_t trace_call_name(struct trace *trace, struct str name, struct call_type call);

static inline struct call_type trace_call(const struct trace *trace, uint32_t name)
{
    return trace->name_info.items[name].call;
}

/* For people: what its ranks communicate in. */
static inline const char *trace_library(const struct trace *trace)
{
    return trace->recorded ? "collectives" : "MPI";
}

/* Call when the trace is complete. Returns what it costs, without its streams. */
size_t trace_seal(struct trace *trace);

uint64_t trace_context_hash(const struct trace *trace, size_t worker, const struct span *span);
void trace_release(struct trace *trace);

#endif
