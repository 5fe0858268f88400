/* Dates and zones, for times in nanoseconds since 1970, UTC. */
#ifndef RANKFS_BASE_DATE_H
#define RANKFS_BASE_DATE_H

#include "base/clock.h"
#include "base/str.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* The years that a program's time may lie in. The last is excluded. */
enum {
    FIRST_YEAR = 1970,
    LAST_YEAR = 2200 /* leaves room below the end of 64-bit nanoseconds */
};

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

/* The number that two digits at `index` spell, if it is at most `most`; else -1. */
static inline int two_digits(struct str text, size_t index, int most)
{
    if (index + 2 > text.size || !is_digit(text.data[index]) || !is_digit(text.data[index + 1]))
        return -1;
    const int value = (text.data[index] - '0') * 10 + (text.data[index + 1] - '0');
    return value <= most ? value : -1;
}

/*
 * Consumes an ISO 8601 zone: Z, +02, +0200 or +02:00, or the same with a minus. `seconds` is how
 * far it lies east of UTC. On false, nothing is changed.
 */
static inline bool zone_take(struct str *text, int *seconds)
{
    if (text->size && text->data[0] == 'Z') {
        *seconds = 0;
        *text = str_from(*text, 1);
        return true;
    }
    const int hours = two_digits(*text, 1, 23);
    if (hours < 0 || (text->data[0] != '+' && text->data[0] != '-'))
        return false;
    const size_t short_size = STR("+02").size;
    const size_t colon = text->size > short_size && text->data[short_size] == ':';
    const int minutes = two_digits(*text, short_size + colon, 59);
    *seconds = (hours * 60 + (minutes < 0 ? 0 : minutes)) * (text->data[0] == '-' ? -60 : 60);
    *text = str_from(*text, minutes < 0 ? short_size : short_size + colon + 2);
    return true;
}

/* Like 2025-03-04T09:15:02.123Z, with 0, 3, 6 or 9 decimals. */
struct time_text {
    char text[40];
};
struct time_text time_text(int64_t time);

#endif
