/*
 * Reads one worker's events for the walk, one at a time. A reader is open for every worker at once,
 * so each keeps its spans packed into a few bytes an event.
 */
#ifndef RANKFS_ANALYSIS_WAITS_EVENT_READER_H
#define RANKFS_ANALYSIS_WAITS_EVENT_READER_H

#include "analysis/trace/read_ahead.h"

/* Later times, which only damage gives, are clamped to this, so that a sum of three fits. */
#define LATEST_TIME (INT64_C(1) << 61)

/*
 * What the walk needs of an event; see model/event.h. Times never fall. A pause of the tracer comes
 * as the enter and leave of a call with the link's name.
 */
struct walk_event {
    int64_t time;
    uint32_t name, peer, channel;
    enum event_kind kind;
    enum link_kind link;
    int16_t shift;
    int32_t tag;    /* of a link */
    int64_t number; /* the `integer` of a link, or the `bytes` of a collective's leave */
    uint64_t flow;  /* of a link or a receive */
    bool is_cut;    /* it was not recorded, but closes a call that the trace leaves open */
};

/* A zeroed one is closed. It must not move while it is open. */
struct event_reader {
    struct walk_event event; /* the current one */

    /* Private: */
    struct feed feed;
    struct buf packed;
    size_t used;
};

void event_reader_open(struct event_reader *reader, struct read_ahead *ahead,
                       const struct timeline *timeline, size_t worker);
/* 1 with the next one in `event`, or 0 at the end. */
int event_reader_next(struct event_reader *reader, struct error *err);
void event_reader_close(struct event_reader *reader);

#endif
