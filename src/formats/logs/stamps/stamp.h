/* Parses the ways in which logs write a time, and turns such a stamp into nanoseconds. */
#ifndef RANKFS_FORMATS_LOGS_STAMPS_STAMP_H
#define RANKFS_FORMATS_LOGS_STAMPS_STAMP_H

#include "base/date.h"
#include "model/log.h"

#define HALF_YEAR (183 * DAY)
/* Of a clock without a date. An earlier time is the next day's: a long silence is likelier. */
#define LONGEST_STEP_BACK (DAY / 4)

enum stamp_kind {
    STAMP_NONE,
    STAMP_DATED,    /* 2025-03-04 09:15:02 */
    STAMP_YEARLESS, /* 03-04 09:15:02 */
    STAMP_CLOCK,    /* 09:15:02 */
    STAMP_EPOCH,    /* 1741079702.123 */
    STAMP_KINDS
};

struct stamp {
    enum stamp_kind kind;
    int year, month, day;
    int64_t ns; /* into that day; in UTC if `zoned` */
    bool zoned;
    char level; /* the letter in front of a glog stamp, or 0 */
};

/* Supplies what a stamp leaves out: its zone, year or day. */
struct calendar {
    int64_t zone;   /* nanoseconds east of UTC */
    int64_t anchor; /* some time near the run's start */
    unsigned kinds; /* a bit for each kind that counts as a stamp */
};

#define ALL_STAMP_KINDS (~0U << 1)
#define SURE_STAMP_KINDS (1U << STAMP_DATED | 1U << STAMP_YEARLESS) /* can be nothing else */

/* Consumes a stamp from the front of *text. On false, *text is unchanged. */
bool stamp_take(struct str *text, struct stamp *stamp);

/*
 * Nanoseconds since 1970, UTC. A missing year or day is the one that comes nearest to `before`, the
 * latest time so far in the file, or to the anchor if that is NO_TIME.
 */
int64_t stamp_time(const struct stamp *stamp, const struct calendar *calendar, int64_t before);

/* A shortcut to the same time for most text that starts with an ISO 8601 stamp. Else NO_TIME. */
int64_t iso_time(struct str text, const struct calendar *calendar, struct stamp_cache *minute);

#endif
