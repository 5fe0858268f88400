/* Turns one worker's samples into enters and leaves, and writes them to a spool. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_TRACE_STACKS_H
#define RANKFS_FORMATS_HPCTOOLKIT_TRACE_STACKS_H

#include "formats/hpctoolkit/naming/frames.h"
#include "formats/hpctoolkit/trace/samples.h"
#include "index/spool.h"
#include "model/trace.h"

/* How a worker's call path ids become stacks of functions. */
struct call_paths {
    const struct map *ids;    /* to an index + 1; empty if the worker's tree is lost */
    const uint32_t *frame_of; /* from that index to a frame's index + 1; NULL if it is that */
    const struct hpc_frames *frames;
    const struct function_table *functions; /* those of the frames */
    bool complete; /* so that an id that is not there is a problem of the trace */
};

/* Adds the names that the events use to `names`. */
int samples_to_calls(struct samples *samples, const struct call_paths *paths, struct trace *names,
                     struct spool_writer *writer, struct error *err);

#endif
