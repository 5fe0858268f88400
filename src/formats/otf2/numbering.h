/*
 * Each location is translated alone, and numbers its names, channels and communicators as it meets
 * them. This joins those numberings into the trace's.
 */
#ifndef RANKFS_FORMATS_OTF2_NUMBERING_H
#define RANKFS_FORMATS_OTF2_NUMBERING_H

#include "formats/otf2/events.h"
#include "model/spooled_trace.h"

struct id_map {
    uint32_t *ids; /* owned */
    size_t count;
};

/* From one location's numbers to the trace's. A zeroed one is empty. */
struct numbering {
    struct name_map names;
    struct id_map channels, communicators;
    uint64_t hash; /* for the trace's context_hash; set by numbering_seal */
};

/* Zero it, then set the first two. It adds names, channels and communicators to the trace. */
struct joiner {
    const struct definitions *definitions;
    struct trace *trace;

    /* Private: */
    struct map channels, communicators; /* as a translator's, for the whole trace */
    struct map group_starts;            /* from a group's id to its place in `members` + 1 */
};

/* Packs that of the location that the translator has just ended. */
void numbering_pack(const struct translator *translator, struct buf *out);
void numbering_unpack(struct numbering *numbering, struct joiner *joiner, struct unpacker *in);
void joiner_release(struct joiner *joiner);

/* Call once all are unpacked. Returns what it costs. */
size_t numbering_seal(struct numbering *numbering, const struct trace *trace);

/* As spooled_decode, and gives the events the trace's numbers. */
void numbering_decode(const struct numbering *numbering, const struct decoding *decoding,
                      struct events *out);
void numbering_release(struct numbering *numbering);

#endif
