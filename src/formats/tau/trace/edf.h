/* Reads one event definition file: the names behind the ids in a trace. */
#ifndef RANKFS_FORMATS_TAU_TRACE_EDF_H
#define RANKFS_FORMATS_TAU_TRACE_EDF_H

#include "base/arena.h"
#include "run/env.h"

/* `<id> <group> <tag> "<name>" <kind>` */
struct edf_line {
    int32_t id, tag;
    struct str group, name, kind;
};

/* A zeroed one is empty. */
struct edf {
    ARRAY(struct edf_line) lines;
    struct str comment; /* the last line that starts with '#' */
    bool whole;         /* it could be read, and has as many lines as it says */
    bool cut_short;     /* TAU rewrites it in place, so it may be whole a moment later */
    struct problems problems;
    struct arena arena;
};

/* Fills the empty `edf`; damage goes to its `problems`. Release it even if this fails. */
int edf_read(struct edf *edf, struct env *env, const struct input *input, struct error *err);
void edf_release(struct edf *edf);

#endif
