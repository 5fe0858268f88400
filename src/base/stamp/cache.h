/*
 * A shortcut to the time of a line. Most lines begin as the stamped line before them did, in all
 * but the digits of the seconds and their fraction:
 *
 *     INFO [04/Mar/2025:09:15:02.123 +0100] step 1
 *     INFO [04/Mar/2025:09:15:##.### +0100]
 *
 * So whatever the format, a line costs a comparison of a few words and one conversion.
 */
#ifndef RANKFS_BASE_STAMP_CACHE_H
#define RANKFS_BASE_STAMP_CACHE_H

#include "base/stamp/stamp.h"

#include <endian.h>

enum {
    STAMP_CACHE_SIZE = 128
};

/* A zeroed one is empty. */
struct stamp_cache {
    char bytes[STAMP_CACHE_SIZE]; /* the line, as far as `size` */
    char mask[STAMP_CACHE_SIZE];  /* the bits of them that must recur */
    size_t size;                  /* up to the stamp's end, and one byte more */
    uint64_t following;           /* the eight bytes from there on */
    size_t seconds_at, fraction_at, fraction_size;
    uint64_t fraction_mask; /* has the bytes of its first eight digits */
    unsigned most_seconds;
    uint64_t telling[2]; /* a bit for each ASCII byte that, at `size`, may go on with the stamp */
    int64_t time;        /* with 0 for those digits */

    /* For the caller: a launcher's tag with a time, which all lines of one second begin with. */
    char tag[STAMP_CACHE_SIZE];
    size_t tag_size;
    int64_t tag_time;
};

/* Remembers that `line` has this stamp, which was read in this style, and this time. */
void stamp_cache_set(struct stamp_cache *cache, struct str line, const struct stamp *stamp,
                     const struct stamp_style *style, int64_t time);

static inline uint64_t eight_bytes(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline uint64_t stamp_cache_difference(const struct stamp_cache *cache, const char *line,
                                              size_t at)
{
    return (eight_bytes(line + at) ^ eight_bytes(cache->bytes + at)) &
           eight_bytes(cache->mask + at);
}

/* What the cached digits add to the time of a line that has the cached form; or -1. */
static inline int64_t stamp_cache_digits(const struct stamp_cache *cache, const char *line)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    const unsigned tens = line[cache->seconds_at] & 15, ones = line[cache->seconds_at + 1] & 15;
    const unsigned ninth = cache->fraction_size > 8 ? line[cache->fraction_at + 8] & 15 : 0;
    uint64_t digits = eight_bytes(line + cache->fraction_at) & cache->fraction_mask & 15 * each;
    /* The mask has let through the six bytes that follow '9'. */
    if ((digits + 6 * each) & 16 * each || ones > 9 || ninth > 9 ||
        tens * 10 + ones > cache->most_seconds)
        return -1;
    /* Neighbours are joined into numbers of two digits, then four, then eight. */
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    digits = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
    return (tens * 10 + ones) * SECOND + (int64_t)(digits * 10 + ninth);
}

/* Whether a line that begins with the cached bytes may have a longer stamp. */
static inline bool stamp_may_go_on(const struct stamp_cache *cache, struct str line)
{
    const size_t size = cache->size;
    const unsigned next = line.data[size] & 127;
    return cache->telling[next / 64] >> next % 64 & 1 &&
           (line.size < size + 8 || eight_bytes(line.data + size) != cache->following);
}

/* The line's time, or NO_TIME if the shortcut does not apply. */
static inline int64_t stamp_cache_time(const struct stamp_cache *cache, struct str line)
{
    const size_t size = cache->size;
    if (!size || line.size <= size || line.size < cache->fraction_at + 8)
        return NO_TIME;
    uint64_t difference = stamp_cache_difference(cache, line.data, size - 8);
    for (size_t at = 0; at < size - 8; at += 8)
        difference |= stamp_cache_difference(cache, line.data, at);
    if (difference || stamp_may_go_on(cache, line))
        return NO_TIME;
    const int64_t digits = stamp_cache_digits(cache, line.data);
    return digits < 0 ? NO_TIME : cache->time + digits;
}

struct timed_line {
    int64_t time;
    size_t size; /* with its line end */
};

/* Does that for the ended lines at the front of `text`, while it applies. Returns how many. */
size_t stamp_cache_lines(const struct stamp_cache *cache, struct str text, struct timed_line *lines,
                         size_t most);
/* The same without vector instructions. */
size_t stamp_cache_lines_portable(const struct stamp_cache *cache, struct str text,
                                  struct timed_line *lines, size_t most);

#endif
