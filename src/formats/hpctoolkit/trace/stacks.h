/* Turns one worker's samples into enters and leaves, and writes them to a spool. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_TRACE_STACKS_H
#define RANKFS_FORMATS_HPCTOOLKIT_TRACE_STACKS_H

#include "formats/hpctoolkit/naming/frames.h"
#include "formats/hpctoolkit/trace/samples.h"
#include "index/spool.h"

/* The trace's name for a function that is no call. */
#define NO_CALL UINT32_MAX

/* How a worker's call path ids become stacks of the trace's names. */
struct call_paths {
    const struct map *ids;    /* to an index + 1; empty if the worker's tree is lost */
    const uint32_t *frame_of; /* from that index to a frame's index + 1; NULL if it is that */
    const struct hpc_frames *frames;
    const uint32_t *names; /* by function */
    uint32_t unknown;      /* the name for an id that is not there */
    bool complete;         /* so that such an id is a problem of the trace */
};

int samples_to_calls(struct samples *samples, const struct call_paths *paths,
                     struct spool_writer *writer, struct error *err);

#endif
