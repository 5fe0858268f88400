#include "base/number.h"

#include "base/digits.h"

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

char *put_u64(char *out, uint64_t value)
{
    if (value >= EIGHT_DIGITS)
        return put_digits(put_u64(out, value / EIGHT_DIGITS), spread_digits(value % EIGHT_DIGITS),
                          0);
    const uint64_t digits = spread_digits(value);
    return put_digits(out, digits, (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

void number_printer_aim(struct number_printer *printer, uint64_t value)
{
    const uint64_t high = value / EIGHT_DIGITS;
    const unsigned size = u64_size(value);
    printer->base = high * EIGHT_DIGITS;
    printer->least = high || size == 1 ? printer->base : powers_of_ten[size - 1];
    printer->count = (high ? EIGHT_DIGITS : powers_of_ten[size]) - (printer->least - printer->base);
    printer->high_size = high ? size - 8 : 0;
    printer->skipped = high ? 0 : 8 - size;
    put_u64(printer->high, high);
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
