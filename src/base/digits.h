/* Prints numbers in loops that do little else. Each may scribble as put_u64 does. */
#ifndef RANKFS_BASE_DIGITS_H
#define RANKFS_BASE_DIGITS_H

#include "base/number.h"

#include <endian.h>
#include <string.h>

#define EIGHT_DIGITS UINT64_C(100000000)

/* The eight decimal digits of a value under 10^8, one a byte, the first in the lowest. */
static inline uint64_t spread_digits(uint64_t value)
{
    const uint64_t fours = value / 10000 | (value % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

static inline char *put_digits(char *out, uint64_t digits, unsigned skipped)
{
    const uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * skipped);
    memcpy(out, &text, sizeof text);
    return out + 8 - skipped;
}

/*
 * For numbers that lie close together, such as one worker's times. It keeps their length and all
 * but their last eight digits. A zeroed one is ready.
 */
struct number_printer {
    uint64_t least, count; /* the numbers that it is set for */
    uint64_t base;         /* those with their last eight digits 0 */
    unsigned high_size, skipped;
    char high[NUMBER_ROOM];
};

void number_printer_aim(struct number_printer *printer, uint64_t value);

/* As put_u64, for a value up to INT64_MAX. */
static inline char *put_near(char *out, struct number_printer *printer, uint64_t value)
{
    if (__builtin_expect(value - printer->least >= printer->count, 0))
        number_printer_aim(printer, value);
    const uint64_t digits = spread_digits(value - printer->base);
    const unsigned high_size = printer->high_size, skipped = printer->skipped;
    memcpy(out, printer->high, NUMBER_ROOM / 2);
    return put_digits(out + high_size, digits, skipped);
}

#endif
