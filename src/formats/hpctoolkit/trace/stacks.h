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
    bool complete;  /* so that an id that is not there is a problem of the trace */
    bool of_metadb; /* the ids are those of its contexts, and 0 is idle */
};

/* The names of calls in a trace, which are added as they are met. Set `trace`, and zero the rest.
 */
struct call_names {
    struct trace *trace;
    uint32_t *of_function; /* free it; a name + 1, or 0 before its first use */
    uint32_t unknown;      /* likewise, for a call path that is not known */
};

/* Adds all names at once, so that threads can share `names`. False without memory. */
bool call_names_fill(struct call_names *names, const struct function_table *functions);

int samples_to_calls(struct samples *samples, const struct call_paths *paths,
                     struct call_names *names, struct spool_writer *writer, struct error *err);

#endif
