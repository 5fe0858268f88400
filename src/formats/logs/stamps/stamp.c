#include "formats/logs/stamps/stamp.h"

#include "base/array.h"

#include <assert.h>
#include <endian.h>
#include <stdlib.h>

enum {
    FIRST_YEAR = 1970,
    LAST_YEAR = 2200 /* leaves room below the end of 64-bit nanoseconds */
};

#define MEAN_YEAR (31556952 * SECOND)
#define LAST_TIME ((LAST_YEAR - FIRST_YEAR) * MEAN_YEAR)

static inline char at(struct str s, size_t index)
{
    return (char)(index < s.size ? s.data[index] : 0);
}

/* The number that `count` digits at `index` spell, or -1. */
static inline int digits(struct str s, size_t index, size_t count)
{
    if (index + count > s.size)
        return -1;
    int value = 0;
    for (size_t i = index; i < index + count; i++) {
        if (!is_digit(s.data[i]))
            return -1;
        value = value * 10 + (s.data[i] - '0');
    }
    return value;
}

static inline bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* Takes up to eight digits at once, as if zeros filled them up to eight. */
static inline uint64_t take_eight_digits(struct str *s, size_t *count)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    uint64_t bytes = 0;
    if (s->size >= sizeof bytes)
        memcpy(&bytes, s->data, sizeof bytes);
    else
        memcpy(&bytes, s->data, s->size);
    bytes = le64toh(bytes) ^ '0' * each;
    const uint64_t others = ((bytes + (0x80 - 10) * each) | bytes) & 0x80 * each;
    *count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    *s = str_from(*s, *count);
    if (others)
        bytes &= (UINT64_C(1) << 8 * *count) - 1;
    /* Neighbours are joined into numbers of two digits, then four, then eight. */
    bytes = (bytes * 10 + (bytes >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    bytes = (bytes * 100 + (bytes >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (bytes * 10000 + (bytes >> 32)) & UINT32_MAX;
}

static inline __attribute__((always_inline)) int64_t take_fraction(struct str *s)
{
    if ((at(*s, 0) != '.' && at(*s, 0) != ',') || !is_digit(at(*s, 1)))
        return 0;
    *s = str_from(*s, 1);
    size_t count;
    int64_t ns = (int64_t)take_eight_digits(s, &count) * 10;
    for (; count >= 8 && is_digit(at(*s, 0)); *s = str_from(*s, 1))
        ns += count++ == 8 ? s->data[0] - '0' : 0;
    return ns;
}

/* Only offsets that some country has: "09:15:02-1234" ends in a pid. */
static void take_offset(struct str *s, size_t blanks, struct stamp *stamp)
{
    struct str rest = str_from(*s, blanks);
    int seconds;
    if (!zone_take(&rest, &seconds) || is_digit(at(rest, 0)))
        return;
    const int minutes = abs(seconds) / 60, odd = minutes % 60;
    if (minutes >= 15 * 60 || (odd != 0 && odd != 30 && odd != 45))
        return;
    /* Hours alone must touch the clock and end the field: "09:15:02 -12 is the loss". */
    const bool hours_alone = s->size - rest.size == blanks + STR("+02").size;
    if (hours_alone && (blanks || (rest.size && rest.data[0] != ' ' && rest.data[0] != ']')))
        return;
    stamp->ns -= seconds * SECOND;
    stamp->zoned = true;
    *s = rest;
}

static inline __attribute__((always_inline)) void take_zone(struct str *s, struct stamp *stamp)
{
    const size_t blanks = at(*s, 0) == ' ';
    const char first = at(*s, blanks);
    if (first == '+' || first == '-') {
        take_offset(s, blanks, stamp);
    } else if (first == 'Z' && !blanks) {
        stamp->zoned = true;
        *s = str_from(*s, 1);
    } else if ((first == 'U' || first == 'G') && !is_upper(at(*s, 4))) {
        stamp->zoned = str_take(s, " UTC") || str_take(s, " GMT");
        if (stamp->zoned && (at(*s, 0) == '+' || at(*s, 0) == '-'))
            take_offset(s, 0, stamp);
    }
}

static inline bool is_meridiem(struct str s)
{
    return at(s, 2) == 'M' && s.data[0] == ' ' && (s.data[1] == 'A' || s.data[1] == 'P') &&
           ((unsigned char)at(s, 3) <= ' ' || strchr("])|,:;\"'", at(s, 3)));
}

/* Takes HH:MM:SS and what may follow it, from `index` on. */
static inline bool take_clock(struct str *s, size_t index, struct stamp *stamp)
{
    if (index + 8 > s->size || s->data[index + 2] != ':' || s->data[index + 5] != ':')
        return false;
    const int hour = digits(*s, index, 2), minute = digits(*s, index + 3, 2);
    const int second = digits(*s, index + 6, 2);
    if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60 ||
        is_digit(at(*s, index + 8)))
        return false;
    const bool iso = index && s->data[index - 1] == 'T';
    *s = str_from(*s, index + 8);
    stamp->ns = ((hour * 60 + minute) * 60 + second) * SECOND + take_fraction(s);
    if (!iso && is_meridiem(*s) && hour >= 1 && hour <= 12) {
        stamp->ns += ((s->data[1] == 'P') - (hour == 12)) * 12 * HOUR;
        *s = str_from(*s, STR(" PM").size);
    }
    take_zone(s, stamp);
    return true;
}

static inline bool set_date(struct stamp *stamp, enum stamp_kind kind, int year, int month, int day)
{
    stamp->kind = kind;
    stamp->year = year;
    stamp->month = month;
    stamp->day = day;
    return month >= 1 && month <= 12 && day >= 1 && day <= 31 &&
           (kind != STAMP_DATED || (year >= FIRST_YEAR && year < LAST_YEAR));
}

static inline bool is_date_separator(char c)
{
    return c == '-' || c == '/' || c == '.';
}

/* 2025-03-04T09:15:02 */
static inline bool take_iso(struct str *s, struct stamp *stamp)
{
    const char joint = at(*s, 10);
    return at(*s, 7) == s->data[4] &&
           (joint == 'T' || joint == ' ' || joint == '_' || joint == '-' || joint == ':' ||
            joint == '\t') &&
           set_date(stamp, STAMP_DATED, digits(*s, 0, 4), digits(*s, 5, 2), digits(*s, 8, 2)) &&
           take_clock(s, 11, stamp);
}

/* 03-04 09:15:02, 03/04/2025 09:15:02 and 04.03.2025 09:15:02 */
static bool take_short_date(struct str *s, struct stamp *stamp)
{
    const int first = digits(*s, 0, 2), second = digits(*s, 3, 2);
    if (at(*s, 5) == ' ')
        return set_date(stamp, STAMP_YEARLESS, 0, first, second) && take_clock(s, 6, stamp);
    const bool day_first = s->data[2] == '.' || first > 12;
    return at(*s, 5) == s->data[2] && at(*s, 10) == ' ' &&
           set_date(stamp, STAMP_DATED, digits(*s, 6, 4), day_first ? second : first,
                    day_first ? first : second) &&
           take_clock(s, 11, stamp);
}

/* 20250304 09:15:02 */
static bool take_packed(struct str *s, struct stamp *stamp)
{
    return at(*s, 8) == ' ' &&
           set_date(stamp, STAMP_DATED, digits(*s, 0, 4), digits(*s, 4, 2), digits(*s, 6, 2)) &&
           take_clock(s, 9, stamp);
}

/* 1741079702.123: without a fraction it is just a number. */
static bool take_epoch(struct str *s, struct stamp *stamp)
{
    uint64_t seconds;
    if (at(*s, 10) != '.' || (s->data[0] != '1' && s->data[0] != '2') || !is_digit(at(*s, 11)) ||
        !str_to_u64((struct str){s->data, 10}, &seconds))
        return false;
    *s = str_from(*s, 10);
    stamp->ns = (int64_t)seconds * SECOND + take_fraction(s);
    stamp->zoned = true;
    return set_date(stamp, STAMP_EPOCH, FIRST_YEAR, 1, 1);
}

/* I0304 09:15:02, I20250304 09:15:02, and I304 09:15:02 from PyTorch's C++ side */
static bool take_glog(struct str *s, struct stamp *stamp)
{
    stamp->level = s->data[0];
    *s = str_from(*s, 1);
    if (!strchr("VDIWEFC", stamp->level))
        return false;
    const size_t width = at(*s, 3) == ' ' ? 1 : 2; /* of the month */
    if (at(*s, width + 2) != ' ')
        return take_packed(s, stamp);
    return set_date(stamp, STAMP_YEARLESS, 0, digits(*s, 0, width), digits(*s, width, 2)) &&
           take_clock(s, width + 3, stamp);
}

/* Takes one of these three-letter names and a blank. Counts from 1; 0 if there is none. */
static int take_name(struct str *s, const char *names)
{
    for (size_t i = 0; at(*s, 3) == ' ' && names[i]; i += 3)
        if (memcmp(s->data, names + i, 3) == 0) {
            *s = str_from(*s, 4);
            return (int)i / 3 + 1;
        }
    return 0;
}

/* Tue Mar  4 09:15:02 CET 2025, or syslog's Mar  4 09:15:02 */
static bool take_ctime(struct str *s, struct stamp *stamp)
{
    const bool has_weekday = take_name(s, "MonTueWedThuFriSatSun");
    const int month = take_name(s, "JanFebMarAprMayJunJulAugSepOctNovDec");
    if (!month)
        return false;
    str_take(s, " ");
    const size_t width = is_digit(at(*s, 1)) ? 2 : 1;
    if (at(*s, width) != ' ' || !set_date(stamp, STAMP_YEARLESS, 0, month, digits(*s, 0, width)) ||
        !take_clock(s, width + 1, stamp))
        return false;
    if (!has_weekday || at(*s, 0) != ' ')
        return true;
    size_t start = 1;
    while (start < 6 && is_upper(at(*s, start)))
        start++;
    start += start > 1 && at(*s, start) == ' ';
    const int year = digits(*s, start, 4);
    if (year < FIRST_YEAR || year >= LAST_YEAR || is_digit(at(*s, start + 4)))
        return true;
    *s = str_from(*s, start + 4);
    return set_date(stamp, STAMP_DATED, year, month, stamp->day);
}

static inline bool take_any(struct str *s, struct stamp *stamp)
{
    if (is_upper(s->data[0]))
        return is_digit(s->data[1]) ? take_glog(s, stamp) : take_ctime(s, stamp);
    if (!is_digit(s->data[0]))
        return false;
    if (is_date_separator(s->data[4]))
        return take_iso(s, stamp);
    if (is_date_separator(s->data[2]))
        return take_short_date(s, stamp);
    if (s->data[2] == ':')
        return set_date(stamp, STAMP_CLOCK, 0, 1, 1) && take_clock(s, 0, stamp);
    return s->size > 8 && s->data[8] == ' ' ? take_packed(s, stamp) : take_epoch(s, stamp);
}

bool stamp_take(struct str *text, struct stamp *stamp)
{
    struct str rest = *text;
    *stamp = (struct stamp){STAMP_NONE};
    if (rest.size >= STR("09:15:02").size && take_any(&rest, stamp)) {
        *text = rest;
        return true;
    }
    *stamp = (struct stamp){STAMP_NONE};
    return false;
}

int64_t stamp_time(const struct stamp *stamp, const struct calendar *calendar, int64_t before)
{
    assert(stamp->kind != STAMP_NONE);
    const int64_t into_day = stamp->ns - (stamp->zoned ? 0 : calendar->zone);
    if (stamp->kind == STAMP_DATED || stamp->kind == STAMP_EPOCH)
        return date_time(stamp->year, stamp->month, stamp->day) + into_day;

    const int64_t near = MIN(MAX(before == NO_TIME ? calendar->anchor : before, 0), LAST_TIME);
    if (stamp->kind == STAMP_CLOCK) {
        const int64_t least = near - LONGEST_STEP_BACK;
        return least + ((into_day - least) % DAY + DAY) % DAY;
    }
    const int year = FIRST_YEAR + (int)(near / MEAN_YEAR);
    const int64_t time = date_time(year, stamp->month, stamp->day) + into_day;
    const int years_off = (time - near > HALF_YEAR) - (near - time > HALF_YEAR);
    return years_off ? date_time(year - years_off, stamp->month, stamp->day) + into_day : time;
}

#define ISO_MINUTE_SIZE STR("2025-03-04T09:15:").size

static __attribute__((noinline)) bool set_minute(struct stamp_cache *minute, struct str text)
{
    struct str rest = text;
    struct stamp stamp;
    if (!is_date_separator(text.data[4]) || !take_iso(&rest, &stamp))
        return false;
    memcpy(minute->prefix, text.data, ISO_MINUTE_SIZE);
    minute->time = date_time(stamp.year, stamp.month, stamp.day) +
                   (digits(text, 11, 2) * 60 + digits(text, 14, 2)) * MINUTE;
    return true;
}

int64_t iso_time(struct str text, const struct calendar *calendar, struct stamp_cache *minute)
{
    const size_t size = ISO_MINUTE_SIZE;
    if (text.size < size + 3 || !is_digit(text.data[0]) ||
        (memcmp(text.data, minute->prefix, size) != 0 && !set_minute(minute, text)))
        return NO_TIME;
    const int second = digits(text, size, 2);
    struct str rest = str_from(text, size + 2);
    if (second < 0 || second > 60 || is_digit(rest.data[0]))
        return NO_TIME;
    struct stamp stamp = {.ns = second * SECOND + take_fraction(&rest)};
    if (is_meridiem(rest))
        return NO_TIME;
    take_zone(&rest, &stamp);
    return minute->time + stamp.ns - (stamp.zoned ? 0 : calendar->zone);
}
