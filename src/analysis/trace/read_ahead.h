/*
 * Lets one thread follow many workers at once, while a second reads and decodes the next span of
 * each. A feed is open for every worker, so it keeps its span packed, and all share the buffers for
 * decoding. What the follower gets does not depend on whether a second thread was free.
 */
#ifndef RANKFS_ANALYSIS_TRACE_READ_AHEAD_H
#define RANKFS_ANALYSIS_TRACE_READ_AHEAD_H

#include "analysis/trace/cursor.h"

#include <sys/queue.h>

struct read_ahead;

/* Close the feeds before freeing it. */
struct read_ahead *read_ahead_new(struct error *err);
void read_ahead_free(struct read_ahead *ahead); /* accepts NULL */

/* Calls `follow` once, which uses the feeds. Outside it they work too, without the second thread.
 */
int read_ahead_run(struct read_ahead *ahead, struct pool *pool,
                   int (*follow)(void *arg, struct error *err), void *arg, struct error *err);

/* Appends the events to `out`, on either thread. `*state` is kept for the feed's next batch. */
typedef int batch_packer(const struct events *batch, int64_t *state, struct buf *out,
                         struct error *err);

/* A zeroed one is closed. It must not move while it is open. All is private. */
struct feed {
    struct read_ahead *ahead;
    batch_packer *pack;

    /* Guarded by the lock of `ahead`: */
    TAILQ_ENTRY(feed) link;
    enum {
        FEED_EMPTY,
        FEED_QUEUED,
        FEED_FILLING,
        FEED_FILLED
    } stage;

    /* The second thread's while FEED_FILLING, and otherwise the follower's: */
    struct cursor cursor;
    struct buf next;
    int64_t state;
    int status;
};

void feed_open(struct feed *feed, struct read_ahead *ahead, const struct timeline *timeline,
               size_t worker, batch_packer *pack);

/* 1 with `packed` replaced by the next batch, or 0 at the end. */
int feed_next(struct feed *feed, struct buf *packed, struct error *err);

void feed_close(struct feed *feed);

#endif
