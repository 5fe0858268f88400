/* From libotf2's records to events. Not thread-safe. */
#ifndef RANKFS_FORMATS_OTF2_EVENTS_H
#define RANKFS_FORMATS_OTF2_EVENTS_H

#include "formats/otf2/definitions.h"
#include "formats/otf2/reader.h"
#include "index/spool.h"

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
    struct spool_writer *writer;
    struct event collective; /* `peer` and `channel` for the next leave */
    struct map memberships;  /* from a group's id to whether the rank is in it; see peers_group */
    struct map posted, completed;  /* see check_receive_order */
    uint64_t posts, calls;         /* receives posted, and calls left */
    uint64_t unnamed, unaddressed; /* events that refer to what is not defined */
    bool forgot_posts;             /* `posted` has overflowed */
};

void translator_begin(struct translator *translator, const struct location *location,
                      struct spool_writer *writer);
int translator_take(struct translator *translator, const struct record *record, struct error *err);
/* Adds the location's problems to the trace's. */
void translator_end(struct translator *translator);
void translator_release(struct translator *translator);

#endif
