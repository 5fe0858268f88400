/* From libotf2's records to events. Not thread-safe. */
#ifndef RANKFS_FORMATS_OTF2_EVENTS_H
#define RANKFS_FORMATS_OTF2_EVENTS_H

#include "formats/otf2/definitions.h"
#include "formats/otf2/reader.h"
#include "formats/otf2/requests.h"

/* Zero it, then set the first two. Each location's events have a numbering of their own. */
struct translator {
    const struct definitions *definitions;
    struct trace *trace; /* gets the names and problems; empty it between locations */

    /* Of the present location, in the order of their first use: */
    struct map channels; /* from communicator << 32 | tag to its channel + 1 */
    struct map
        communicators; /* from an id to its index + 1; each has one group, which is defined */

    /* Private: */
    struct map names; /* from a region's id to its name + 1 */
    const struct location *location;
    struct requests requests;
    struct event collective;       /* `peer`, `channel` and `bytes` for the next leave */
    struct map memberships;        /* from a group's id to whether the rank is in it */
    uint64_t unnamed, unaddressed; /* events that refer to what is not defined */

    /* stack.c: */
    ARRAY(uint32_t) stack; /* the names of the open calls */
    bool in_sample;        /* they are those of the sample at the tick `sampled_at` */
    bool has_calls;        /* any that were recorded */
    uint64_t sampled_at;
    uint64_t task;        /* the one that runs, or 0 */
    size_t task_depth;    /* how many of the open calls are not its own */
    struct map suspended; /* from a hash of a task and a depth to the name of its call there */
};

void translator_begin(struct translator *translator, const struct location *location,
                      struct spool_writer *writer);
int translator_take(struct translator *translator, const struct record *record, struct error *err);
/* Adds the location's problems to the trace's. */
void translator_end(struct translator *translator);
void translator_release(struct translator *translator);

#endif
