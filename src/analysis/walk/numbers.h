/* Numbers in seven bits to a byte, for bytes that a walk both writes and reads. */
#ifndef RANKFS_ANALYSIS_WALK_NUMBERS_H
#define RANKFS_ANALYSIS_WALK_NUMBERS_H

#include <stdint.h>

enum {
    LONGEST_NUMBER = 10
};

static inline uint8_t *put_number(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint64_t take_number(const uint8_t **in)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = *(*in)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

#endif
