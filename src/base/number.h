/* Numbers as text, whatever the locale, and arithmetic that cannot overflow. */
#ifndef RANKFS_BASE_NUMBER_H
#define RANKFS_BASE_NUMBER_H

#include <locale.h>
#include <stdint.h>

/* Each put_* writes at `out`, may scribble on up to NUMBER_ROOM bytes, and returns its end. */
enum {
    NUMBER_ROOM = 32
};

char *put_u64(char *out, uint64_t value);
char *put_i64(char *out, int64_t value);
char *put_hex64(char *out, uint64_t value); /* always 16 digits */
/* As few digits as read back to the same value. */
char *put_double(char *out, double value);

extern const uint64_t powers_of_ten[20];

/* How many bytes put_u64 and put_i64 write. */
static inline unsigned u64_size(uint64_t value)
{
    const unsigned at_least = (64 - (unsigned)__builtin_clzll(value | 1)) * 1233 >> 12; /* log 2 */
    return at_least + ((value | 1) >= powers_of_ten[at_least]);
}

static inline unsigned i64_size(int64_t value)
{
    return value < 0 ? 1 + u64_size(0 - (uint64_t)value) : u64_size((uint64_t)value);
}

locale_t c_locale(void);

static inline int64_t add_saturating(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

static inline int64_t subtract_saturating(int64_t a, int64_t b)
{
    int64_t rest;
    return __builtin_sub_overflow(a, b, &rest) ? (b > 0 ? INT64_MIN : INT64_MAX) : rest;
}

#endif
