/*
 * Reads the times that programs write, and turns them into nanoseconds.
 *
 *     Tue, 4 Mar 2025 9:15:02.123 PM +0100
 *     %a   %d %b %Y   %I %M %S %f %p %z
 *
 * There is no list of forms. A stamp is a date and a clock, or a count of seconds, and each field
 * is known by its digits and its neighbours. What one stamp cannot tell, such as whether 03/04 is
 * in March, comes from a style, which a caller learns from many stamps.
 */
#ifndef RANKFS_BASE_STAMP_STAMP_H
#define RANKFS_BASE_STAMP_STAMP_H

#include "base/date.h"
#include "base/zone.h"

#define NO_TIME INT64_MIN
#define HALF_YEAR (183 * DAY)
/* Of a clock without a date. An earlier time is the next day's: a long silence is likelier. */
#define LONGEST_STEP_BACK (DAY / 4)

enum stamp_kind {
    STAMP_NONE,
    STAMP_DATED,    /* 2025-03-04 09:15:02 */
    STAMP_YEARLESS, /* 03-04 09:15:02 */
    STAMP_CLOCK,    /* 09:15:02 */
    STAMP_EPOCH,    /* 1741079702.123 */
    STAMP_DIGITS,   /* 1741079702123, 20250304091502 */
    STAMP_ELAPSED,  /* 12.345, which counts from 1970 for want of a start */
    STAMP_KINDS
};

/* Sets of kinds have a bit for each. */
#define ALL_STAMP_KINDS ((1U << STAMP_KINDS) - 2)
#define SURE_STAMP_KINDS (1U << STAMP_DATED | 1U << STAMP_YEARLESS) /* can be nothing else */

enum date_order {
    ORDER_USUAL, /* for its separator */
    ORDER_MDY,
    ORDER_DMY,
    ORDER_YMD,
    DATE_ORDERS
};

/* Dates with different separators come from different programs, and have an order each. */
enum date_separator {
    DATE_CLEAR, /* the date can be read in only one way */
    DATE_SLASHED,
    DATE_DOTTED,
    DATE_DASHED, /* and all others */
    DATE_SEPARATORS
};

enum {
    ZONE_MEANINGS = 3, /* the most that an abbreviation such as IST has */
    MOST_STAMP_FIELDS = 12,
    LONGEST_STAMP = 200
};

/* A zeroed one is the most cautious. */
struct stamp_style {
    const char *format; /* borrowed; the user's, which is tried first; or NULL. See format.h */
    uint8_t orders[DATE_SEPARATORS]; /* enum date_order; tried first */
    bool zone_names;                 /* others than UTC and GMT count */
    uint8_t zone_meaning;            /* of an ambiguous name, from 1; with 0 it names no zone */
    bool date_last;                  /* a date behind a clock belongs to it */
};

struct stamp_field {
    uint8_t at, size; /* in the stamp's text */
    char code;        /* strptime's; 'f' for a fraction, 'Q' for milliseconds */
};

struct stamp {
    enum stamp_kind kind;
    struct str text; /* borrowed */
    int year, month, day;
    int64_t ns; /* into that day; in UTC if `zoned` */
    bool zoned;
    char level; /* the letter in front of a glog stamp, or 0 */

    /* How it was read: */
    enum date_separator separator;
    enum date_order order;
    bool given; /* in the style's format */
    bool ambiguous_zone, date_last;
    struct stamp_field fields[MOST_STAMP_FIELDS]; /* from left to right */
    unsigned field_count;
};

/* Consumes a stamp of one of these kinds. On false, *text is unchanged and the kind is none. */
bool stamp_take(struct str *text, const struct stamp_style *style, unsigned kinds,
                struct stamp *stamp);

/* The text of its field with this code. Empty if it has none. */
struct str stamp_field(const struct stamp *stamp, char code);

static inline bool stamp_has_year(const struct stamp *stamp)
{
    return stamp->kind != STAMP_YEARLESS && stamp->kind != STAMP_CLOCK;
}

/* Supplies what a stamp leaves out: its zone, year or day. */
struct calendar {
    const struct zone *zone; /* borrowed; NULL for UTC */
    int64_t anchor;          /* some time near the run's start */
};

/*
 * Nanoseconds since 1970, UTC. A missing year or day is the one that comes nearest to `before`, the
 * latest time so far in the file, or to the anchor if that is NO_TIME.
 */
int64_t stamp_time(const struct stamp *stamp, const struct calendar *calendar, int64_t before);

#endif
