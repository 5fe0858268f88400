/*
 * One worker's events, one at a time. A walk has a feed open for every worker, so each keeps only a
 * few bytes for an event, and all decode their spans in the same room.
 */
#ifndef RANKFS_ANALYSIS_WAITS_FEED_H
#define RANKFS_ANALYSIS_WAITS_FEED_H

#include "analysis/trace/cursor.h"

/* Later times, which only damage gives, are held at this, so that a sum of three fits. */
#define LATEST_TIME (INT64_C(1) << 61)

/* What a walk needs of an event. */
struct step {
    int64_t time;
    uint32_t name, peer, channel;
    enum event_kind kind;
    bool is_cut; /* it was not recorded */
};

/* A zeroed one is closed. */
struct feed {
    struct step step; /* the present one */

    /* Private: */
    struct cursor cursor;
    struct buf packed;
    size_t used;
};

void feed_open(struct feed *feed, const struct timeline *timeline, size_t worker);
/* 1 with the next event in `step`, or 0 at the end. */
int feed_next(struct feed *feed, struct cursor_room *room, struct error *err);
void feed_close(struct feed *feed);

#endif
