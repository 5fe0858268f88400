/* An HPCToolkit run as a trace: each sample's stack lasts until the next sample. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_TRACE_TRACE_H
#define RANKFS_FORMATS_HPCTOOLKIT_TRACE_TRACE_H

#include "model/trace.h"
#include "run/run.h"

const struct trace *hpc_trace_get(const struct scope *scope, struct error *err); /* pinned */

#endif
