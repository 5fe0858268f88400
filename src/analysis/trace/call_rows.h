/*
 * The calls of a timeline, each as a row at its end. A span's rows can be made alone. As in a
 * cursor, calls that are open at an edge of the window or at the end of a stream are cut there.
 */
#ifndef RANKFS_ANALYSIS_TRACE_CALL_ROWS_H
#define RANKFS_ANALYSIS_TRACE_CALL_ROWS_H

#include "analysis/trace/timeline.h"

/* Where the window begins for one worker, if calls are open there. */
struct window_start {
    int64_t time;
    size_t depth;
    uint64_t *own; /* of each of those calls, before the window */
};

/* Set the timeline in a zeroed one, and it cuts no call's start. */
struct call_rows {
    const struct timeline *timeline; /* borrowed */
    struct window_start *starts;     /* by worker; NULL if the window has no start */
};

/* Reads a span of each worker, if the window has a start. Release it even on failure. */
int call_rows_open(struct call_rows *rows, const struct timeline *timeline, struct error *err);
void call_rows_release(struct call_rows *rows);

/* Memory that serves one span after another. */
struct span_calls {
    struct events *decoded;
    struct events *nested; /* NULL, or where to leave the events as tracker_nest gives them */
    struct buf *room;

    /* The result, in `room`, with times in ticks. Keys never fall. */
    const struct ended_call *calls;
    size_t count;
};

/* The calls that end in a span, in the window or not. Those left open end in the last span. */
int call_rows_of_span(const struct call_rows *rows, size_t worker, size_t index, const char *bytes,
                      struct span_calls *out, struct error *err);

/* The calls that the window's end cuts. */
int call_rows_at_end(const struct call_rows *rows, size_t worker, struct span_calls *out,
                     struct error *err);

/* True if the window's start cuts a call that ends in this span. It reads nothing. */
bool call_rows_are_cut(const struct call_rows *rows, size_t worker, size_t index);

/* In nanoseconds; the start is counted from the run's. */
struct call_times {
    int64_t start, duration, own;
};

static inline struct call_times call_times(const struct ended_call *call, int64_t origin,
                                           int64_t tick)
{
    return (struct call_times){ticks_to_ns(call->start, origin, tick),
                               ticks_to_ns(call->end, call->start, tick),
                               ticks_to_ns((int64_t)MIN(call->own, INT64_MAX), 0, tick)};
}

/*
 * A call's category, in calls->categories: the one that the tracer recorded with it, else the
 * library that it belongs to. STRTAB_NONE for the program's own code.
 */
static inline uint32_t call_category(const struct calls *calls, const struct ended_call *call)
{
    /* Both are ids + 1, since the table begins with the paradigms' names. */
    return (call->category ? call->category : trace_call(calls->trace, call->name).paradigm) - 1U;
}

#endif
