#include "base/number.h"

#include <endian.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const uint64_t powers_of_ten[20] = {1,
                                    10,
                                    100,
                                    1000,
                                    10000,
                                    100000,
                                    1000000,
                                    10000000,
                                    100000000,
                                    1000000000,
                                    10000000000,
                                    100000000000,
                                    1000000000000,
                                    10000000000000,
                                    100000000000000,
                                    1000000000000000,
                                    10000000000000000,
                                    100000000000000000,
                                    1000000000000000000,
                                    10000000000000000000U};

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

char *put_u64(char *out, uint64_t value)
{
    if (value >= 100000000)
        return put_digits(put_u64(out, value / 100000000), spread_digits(value % 100000000), 0);
    const uint64_t digits = spread_digits(value);
    return put_digits(out, digits, (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

char *put_i64(char *out, int64_t value)
{
    *out = '-';
    return put_u64(out + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

char *put_hex64(char *out, uint64_t value)
{
    for (int shift = 60; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[value >> shift & 15];
    return out;
}

char *put_double(char *out, double value)
{
    if (fabs(value) < 1e15 && value == floor(value))
        return put_i64(out, (int64_t)value);
    const locale_t before = uselocale(c_locale());
    int size = 0;
    for (int digits = 15; digits <= 17; digits++) {
        size = snprintf(out, NUMBER_ROOM, "%.*g", digits, value);
        if (strtod(out, NULL) == value)
            break;
    }
    uselocale(before);
    return out + size;
}

static locale_t the_c_locale;

static void make_c_locale(void)
{
    /* The C library answers this with a static object, so it cannot fail. */
    the_c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return the_c_locale;
}
