/* Writes protobuf's wire format into room that the caller has made. Each returns its end. */
#ifndef RANKFS_VIEWS_PROTOBUF_WIRE_H
#define RANKFS_VIEWS_PROTOBUF_WIRE_H

#include "base/buf.h"
#include "base/varint.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2
};

static inline char *put_tag(char *out, unsigned field, unsigned wire)
{
    return put_varint(out, field << 3 | wire);
}

static inline char *put_number(char *out, unsigned field, uint64_t value)
{
    return put_varint(put_tag(out, field, WIRE_VARINT), value);
}

static inline char *put_padded(char *out, unsigned field, uint64_t value, unsigned width)
{
    return put_padded_varint(put_tag(out, field, WIRE_VARINT), value, width);
}

static inline char *put_fixed(char *out, unsigned field, uint64_t bits)
{
    bits = htole64(bits);
    return mempcpy(put_tag(out, field, WIRE_FIXED64), &bits, sizeof bits);
}

static inline char *put_bytes(char *out, unsigned field, const char *bytes, size_t size)
{
    return mempcpy(put_varint(put_tag(out, field, WIRE_BYTES), size), bytes, size);
}

/* For a message or string whose length is not known yet: returns where it begins. */
static inline char *begin_nested(char *out, unsigned field)
{
    return put_tag(out, field, WIRE_BYTES) + 1;
}

/* Sets the length. Few need more than the one byte that was left for it, and those are moved. */
static inline char *end_nested(char *begun, char *end)
{
    const size_t size = (size_t)(end - begun);
    if (__builtin_expect(size < 0x80, 1)) {
        begun[-1] = (char)size;
        return end;
    }
    const size_t more = varint_size(size) - 1;
    memmove(begun + more, begun, size);
    return (char *)put_varint(begun - 1, size) + size;
}

/* The same into a buffer. The last empties `inner`, for the next field. */
void protobuf_varint(struct buf *out, uint64_t value);
void protobuf_number(struct buf *out, unsigned field, uint64_t value);
void protobuf_nested(struct buf *out, unsigned field, struct buf *inner);

#endif
