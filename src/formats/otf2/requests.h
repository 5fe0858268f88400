/*
 * One location's non-blocking requests. What an event means may come out only when its request
 * ends: a send is cancelled, a collective names its communicator, a receive is overtaken by one
 * that was posted later. So events are held back while requests are open, up to a limit. Not
 * thread-safe.
 */
#ifndef RANKFS_FORMATS_OTF2_REQUESTS_H
#define RANKFS_FORMATS_OTF2_REQUESTS_H

#include "base/map.h"
#include "index/spool.h"
#include "model/event.h"

/* Zero it, then set the writer. */
struct requests {
    struct spool_writer *writer;
    bool lost_order; /* some receive could not be given its `shift` */

    /* Private: */
    ARRAY(struct held_event) held;
    uint64_t written;          /* how many events came before those */
    uint64_t posts;            /* receives, blocking or not */
    struct map places, starts; /* from an open request to where it began, and when */
    struct map last, newest;   /* from peer << 32 | channel; see struct held_event */
    bool has_forgotten;
};

/* All events go through one of these three. The second has `request` begin with the event. */
int requests_write(struct requests *requests, const struct event *event, struct error *err);
int requests_begin(struct requests *requests, uint64_t request, const struct event *event,
                   struct error *err);
/* Sets the receive's `flow` and `shift`. `request` is NULL if it was blocking. */
int requests_receive(struct requests *requests, const uint64_t *request, struct event *event,
                     struct error *err);

int requests_post(struct requests *requests, uint64_t request, int64_t time, struct error *err);

/*
 * Ends a request, and sets `*age` to the time since it began, or 0 if that is not known. Returns
 * the event that began it if that can still be changed, which it can until the next call.
 */
struct event *requests_end(struct requests *requests, uint64_t request, int64_t time, int64_t *age);
/* Ends it, and withdraws that event. */
void requests_cancel(struct requests *requests, uint64_t request);

/* Writes the events that are held back. */
int requests_flush(struct requests *requests, struct error *err);
void requests_release(struct requests *requests); /* leaves it zeroed */

#endif
