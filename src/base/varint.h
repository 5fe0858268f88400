/* Numbers in seven bits to a byte, the lowest first. */
#ifndef RANKFS_BASE_VARINT_H
#define RANKFS_BASE_VARINT_H

#include <stdint.h>

enum {
    LONGEST_VARINT = 10
};

/* Returns the end of what it wrote. */
static inline void *put_varint(void *room, uint64_t value)
{
    uint8_t *out = room;
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Takes at least `width` bytes, so that the size does not tell the value. */
static inline void *put_padded_varint(void *room, uint64_t value, unsigned width)
{
    uint8_t *out = room;
    for (; width > 1; width--, value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    return put_varint(out, value);
}

/* How many bits the value needs; none for 0. */
static inline unsigned bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline unsigned varint_size(uint64_t value)
{
    return (bit_width(value | 1) + 6) / 7;
}

/* It checks nothing, so it is only for bytes that this process wrote. */
static inline uint64_t take_varint(const uint8_t **in)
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
