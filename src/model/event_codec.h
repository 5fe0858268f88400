/*
 * An event as bytes, for the cache: native byte order, no alignment, no pointer. All is kept but
 * the key and the position, which follow from where the event lies in its stream.
 *
 *     time, name, kind, value type, flow phase, and which parts follow    14 bytes
 *     a value, or a message's size                                        8, unless 0
 *     peer, tag and channel                                               12, unless all are 0
 *     flow                                                                8, unless 0
 *     the detail, packed as in model/detail.h                             if it has one
 *
 * A detail takes the place of a number, so no message and no event with a value has one.
 */
#ifndef RANKFS_MODEL_EVENT_CODEC_H
#define RANKFS_MODEL_EVENT_CODEC_H

#include "model/event.h"

/* How much room event_encode needs. */
size_t event_encoded_bound(const struct event *event);

/* Returns how many bytes it wrote. */
size_t event_encode(const struct event *event, char *room);

/*
 * Takes an event from the front of `bytes`, from which it borrows its detail. False if they end
 * too soon or are no event. Any bytes are safe; the name is the caller's to check.
 */
bool event_decode(struct str *bytes, struct event *event);

#endif
