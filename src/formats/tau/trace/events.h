/* TAU's records as events: what the user did, and not how TAU encodes it. */
#ifndef RANKFS_FORMATS_TAU_TRACE_EVENTS_H
#define RANKFS_FORMATS_TAU_TRACE_EVENTS_H

#include "model/trace.h"
#include "run/run.h"

/* Its workers are the streams of tau_workers_get, in the same order. */
const struct trace *tau_trace_get(const struct scope *scope, struct error *err);

#endif
