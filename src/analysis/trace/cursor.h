/*
 * Reads one worker's events in a timeline's window, as whole stacks: every enter has its leave,
 * properly nested, and times never fall. Calls that are open at an edge of the window, or at the
 * end of an unfinished stream, are cut there. Each event's `time` is in nanoseconds from the run's
 * start. A cursor holds one span at a time, so a thousand can be open at once. Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_TRACE_CURSOR_H
#define RANKFS_ANALYSIS_TRACE_CURSOR_H

#include "analysis/trace/timeline.h"

/* The `position` of an enter or leave that was not recorded, but made by a cut. */
#define CUT_POSITION UINT64_MAX

struct cursor {
    struct events batch; /* valid until the next call */

    /* Private: */
    const struct timeline *timeline;
    size_t worker, span, end;
    struct span_reader reader;
    struct call_tracker tracker;
    struct events decoded;
    bool begun, done;
};

/* `worker` is an index into the trace. */
void cursor_open(struct cursor *cursor, const struct timeline *timeline, size_t worker);

/* 1 with at least one event in `batch`, or 0 at the end. */
int cursor_next(struct cursor *cursor, struct error *err);

void cursor_close(struct cursor *cursor);

/* The memory that a cursor needs only until its batch has been used. A zeroed one is empty. */
struct cursor_buffers {
    struct events batch, decoded;
    struct buf bytes;
};

/* Lets many cursors share buffers: swap them in before cursor_next, and out after the batch. */
void cursor_swap_buffers(struct cursor *cursor, struct cursor_buffers *buffers);
void cursor_buffers_release(struct cursor_buffers *buffers);

/*
 * Only what the cuts add, without reading all that lies between: the enters at the window's start
 * and the leaves at its end.
 */
int cursor_cuts(const struct timeline *timeline, size_t worker, struct events *enters,
                struct events *leaves, struct error *err);

#endif
