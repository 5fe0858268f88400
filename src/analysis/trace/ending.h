/* Where a worker is when its trace ends, or when the window does. It reads only the last spans. */
#ifndef RANKFS_ANALYSIS_TRACE_ENDING_H
#define RANKFS_ANALYSIS_TRACE_ENDING_H

#include "analysis/trace/timeline.h"

enum ending_kind {
    ENDING_COMPLETE, /* the program's calls have all returned */
    ENDING_SIGNAL,   /* a signal ended it here */
    ENDING_CLOSED,   /* the tracer closed the trace while these calls were open */
    ENDING_SNAPSHOT, /* it was still here when the trace was written, at some later time */
    ENDING_FLUSH,    /* it may have gone on: the rest of its events was never written */
    ENDING_WINDOW,   /* the trace goes on behind the window */
    ENDING_EMPTY     /* it has recorded nothing */
};

/* A zeroed one is empty. It can be used for one worker after another. */
struct ending {
    enum ending_kind kind;
    ARRAY(uint32_t) stack; /* the names of the open calls, outermost first */
    uint32_t signal;       /* the name of the signal's event, or STRTAB_NONE */

    /* Of the first event by which the tracer shut down; else UINT64_MAX and NO_TIME. */
    uint64_t position;
    int64_t time; /* in ns from the run's start */

    int64_t last_time; /* of the last enter or leave before that; NO_TIME if there is none */
};

/* `worker` is an index into the trace. */
int ending_find(struct ending *ending, const struct timeline *timeline, size_t worker,
                struct error *err);
void ending_release(struct ending *ending);

/*
 * A worker that was ended by a signal, or in a call that communicates, has a trace that only looks
 * finished. Sets `time` to that of the program's last call then, and otherwise to NO_TIME.
 */
int ending_interruption(int64_t *time, const struct timeline *timeline, size_t worker,
                        struct error *err);

#endif
