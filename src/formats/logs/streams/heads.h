/* Indexes each log only as far as its first stamp, and keeps none of that in the cache. */
#ifndef RANKFS_FORMATS_LOGS_STREAMS_HEADS_H
#define RANKFS_FORMATS_LOGS_STREAMS_HEADS_H

#include "formats/logs/streams/streams.h"

/*
 * Fills the empty `streams`; release it even on failure. Returns 1 if each has its file's first
 * stamp or all its lines. With 0, a file cannot be read in place, or has no stamp near its start.
 */
int log_heads_scan(struct log_streams *streams, struct env *env, const struct scanner *scanner,
                   const struct run_input *const *inputs, size_t count, struct error *err);

#endif
