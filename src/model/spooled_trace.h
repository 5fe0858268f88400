/* Traces whose events are rewritten into a spool (index/spool.h), by model/event_codec.h. */
#ifndef RANKFS_MODEL_SPOOLED_TRACE_H
#define RANKFS_MODEL_SPOOLED_TRACE_H

#include "index/spool.h"
#include "model/trace.h"

int spool_event(struct spool_writer *writer, const struct event *event, struct error *err);

/* Appends the events of a span that spool_event wrote, but for any whose name is out of range. */
void spooled_decode(const struct decoding *decoding, size_t name_count, struct events *out);

/* For a trace whose events need nothing more than that. */
extern const struct trace_ops spooled_trace_ops;

/* The names and what they stand for, for a spool's metadata. */
void trace_pack_names(const struct trace *trace, struct buf *out);
void trace_unpack_names(struct trace *trace, struct unpacker *in);

#endif
