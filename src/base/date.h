/* Dates and zones, for times in nanoseconds since 1970, UTC. */
#ifndef RANKFS_BASE_DATE_H
#define RANKFS_BASE_DATE_H

#include "base/clock.h"
#include "base/str.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/*
 * When a day of the years 1679 to 2261 begins. A day past the month's end carries over, and so does
 * month 13. timegm costs 20 times as much, and logs need this for every line.
 */
static inline int64_t date_time(int year, int month, int day)
{
    /* Years are counted from March, which puts the leap day last. */
    const unsigned years = (unsigned)(year - (month <= 2));
    const unsigned months = (unsigned)(month > 2 ? month - 3 : month + 9);
    const unsigned days =
        years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;
    const int64_t days_to_1970 = 719468;
    return (days - days_to_1970 + day - 1) * DAY;
}

/*
 * Consumes an ISO 8601 zone: Z, +02, +0200 or +02:00, or the same with a minus. `seconds` is how
 * far it lies east of UTC. On false, nothing is changed.
 */
bool zone_take(struct str *text, int *seconds);

/* Like 2025-03-04T09:15:02.123Z, with 0, 3, 6 or 9 decimals. */
struct time_text {
    char text[40];
};
struct time_text time_text(int64_t time);

#endif
