/*
 * The ids that tie each send to its receive. The k-th send from one rank to another on a channel
 * matches the k-th receive, so one cached pass over each rank alone can number them. A memo value.
 */
#ifndef RANKFS_ANALYSIS_CALLS_FLOWS_H
#define RANKFS_ANALYSIS_CALLS_FLOWS_H

#include "analysis/calls/calls.h"

struct flows {
    const struct calls *calls;
    struct env *env;
    struct streams numbers; /* by worker; span for span, a uint32_t for each message */
};

const struct flows *flows_get(const struct scope *scope, const struct trace *trace,
                              struct error *err);

/* Sets the `flow` of each message among all the events of one span. `scratch` is any buffer. */
int flows_fill(const struct flows *flows, size_t worker, size_t span, struct events *events,
               struct buf *scratch, struct error *err);

#endif
