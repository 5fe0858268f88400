/* What all large files of a timeline have in common: their sources, and which records they show. */
#ifndef RANKFS_VIEWS_TRACE_PLAN_H
#define RANKFS_VIEWS_TRACE_PLAN_H

#include "analysis/trace/call_rows.h"
#include "merge/merge.h"

/* The first member of the plan's view. */
struct trace_view {
    const struct timeline *timeline; /* pinned */
    struct call_rows rows;           /* only after trace_plan_cut_calls */
};

/*
 * Fills a plan that has only its ops, and returns its view: `size` bytes, zeroed behind the first
 * member. An event becomes about `event_size` bytes, and its name if `with_names`. Release the plan
 * even on failure.
 */
void *trace_plan_begin(struct merge_plan *plan, const struct timeline *timeline, size_t size,
                       size_t event_size, bool with_names, struct error *err);

/* For a file of calls: cuts them at the window, and writes those at its end into the footer. */
typedef int call_writer(const void *view, size_t worker, const struct span_calls *calls,
                        struct items *items, struct error *err);
int trace_plan_cut_calls(struct merge_plan *plan, call_writer *write, struct error *err);

/* Two of the view_ops. */
uint64_t trace_view_hash(const void *view, const struct source_span *input);
void trace_view_free(void *view);

/* Leaves the span's events in items->decoded, as they were recorded. */
int trace_view_decode(const struct trace_view *view, const struct source_span *input,
                      struct items *items, struct error *err);

struct event_range {
    const struct event *first;
    size_t count;
};

/* Those of a worker's events that `items` and the selection want. */
struct event_range wanted_events(const struct trace_view *view, size_t worker,
                                 const struct items *items, const struct events *events);

/* The same for the calls that end in a span. They lie in the scratch space of `items`. */
int wanted_calls(const struct trace_view *view, const struct call_rows *rows,
                 const struct source_span *input, struct items *items, struct events *nested,
                 struct span_calls *out, struct error *err);

#endif
