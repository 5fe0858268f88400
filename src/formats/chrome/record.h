/* How a lane's events are kept in the spool. */
#ifndef RANKFS_FORMATS_CHROME_RECORD_H
#define RANKFS_FORMATS_CHROME_RECORD_H

#include "base/buf.h"
#include "model/detail.h"

/* Replaces `out` by a record. Only an enter, a mark and a flow keep their detail. */
void record_encode(const struct event *event, struct event_detail detail, struct buf *out);

/* Fills all but the key and position, and returns the record's end. The detail is borrowed. */
const char *record_decode(const char *record, struct event *event);

#endif
