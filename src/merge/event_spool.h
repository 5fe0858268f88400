/* Traces whose events are rewritten into a spool (index/spool.h), in one encoding for all. */
#ifndef RANKFS_MERGE_EVENT_SPOOL_H
#define RANKFS_MERGE_EVENT_SPOOL_H

#include "index/spool.h"
#include "model/trace.h"

/* Keeps all of the event but its key, position and flow. */
int spool_event(struct spool_writer *writer, const struct event *event, struct error *err);

/* For a trace whose streams were written by spool_event. */
extern const struct trace_ops spooled_trace_ops;

/* The names and their flags, for a spool's notes. */
void trace_pack_names(const struct trace *trace, struct buf *out);
void trace_unpack_names(struct trace *trace, struct unpacker *in);

#endif
