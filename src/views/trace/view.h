/* A timeline as one large file of text or packets. */
#ifndef RANKFS_VIEWS_TRACE_VIEW_H
#define RANKFS_VIEWS_TRACE_VIEW_H

#include "analysis/trace/timeline.h"
#include "merge/follow.h"
#include "model/table.h"

enum trace_format {
    TRACE_TSV,
    TRACE_JSON,
    TRACE_PERFETTO,
    TRACE_CALLS, /* calls.tsv, which has a line for each call and not for each event */
    TRACE_FORMATS
};

struct content *trace_view_open(const struct timeline *timeline, enum trace_format format,
                                struct error *err);

/* The rows of events.tsv that one batch of follow.tsv adds. */
struct content *trace_view_follow(const struct timeline *timeline, struct batch *batch,
                                  struct error *err);

/* clocks.tsv: how far clock=sync shifts each rank, and on what evidence. */
table_function clocks_table;

#endif
