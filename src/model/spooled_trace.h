/* Traces whose events are rewritten into a spool (index/spool.h), by model/event_codec.h. */
#ifndef RANKFS_MODEL_SPOOLED_TRACE_H
#define RANKFS_MODEL_SPOOLED_TRACE_H

#include "index/spool.h"
#include "model/trace.h"

int spool_event(struct spool_writer *writer, const struct event *event, struct error *err);

/* Appends the events of a span that spool_event wrote, but for any whose name is out of range. */
void spooled_decode(const struct decoding *decoding, size_t name_count, struct events *out);

/* From the names in one part's records (index/parts.h) to those of the trace. */
struct name_map {
    uint32_t *ids; /* owned */
    size_t count;
    uint64_t hash; /* set by name_map_seal */
};

/* As spooled_decode, and gives the events the trace's names. */
void spooled_decode_mapped(const struct decoding *decoding, const struct name_map *names,
                           struct events *out);

/* Adds to the trace the names that trace_pack_names packed of a part's own trace. */
void name_map_unpack(struct name_map *names, struct trace *trace, struct unpacker *in);

/* Sets the hash for a trace's context_hash, once that has all its names. Their ids do not count. */
void name_map_seal(struct name_map *names, const struct trace *trace);

/* The names and what they stand for, for a spool's metadata. */
void trace_pack_names(const struct trace *trace, struct buf *out);
void trace_unpack_names(struct trace *trace, struct unpacker *in);

#endif
