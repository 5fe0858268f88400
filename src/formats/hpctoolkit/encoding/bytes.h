/* HPCToolkit's binary fields, read from the front of some bytes. Failure is sticky. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_ENCODING_BYTES_H
#define RANKFS_FORMATS_HPCTOOLKIT_ENCODING_BYTES_H

#include "base/str.h"

#include <endian.h>

/* Every file starts with 18 bytes of magic, then a version and a byte order, like "04.00b". */
enum {
    MAGIC_SIZE = 18,
    VERSION_SIZE = 6,
    SIGNATURE_SIZE = MAGIC_SIZE + VERSION_SIZE
};

#define PROFILE_MAGIC "HPCRUN-profile____"
#define TRACE_MAGIC "HPCRUN-trace______"
#define METRIC_DB_MAGIC "HPCPROF-metricdb__"
#define FLAT_MAGIC "HPCRUN-FLAT_______"

struct fields {
    struct str bytes; /* reading stops at their end */
    size_t at;
    bool little;  /* the byte order; only flat profiles have this one */
    bool ran_out; /* every result from then on is zero or empty, and `at` stays */
};

static inline struct str take_bytes(struct fields *in, uint64_t size)
{
    if (in->ran_out || size > in->bytes.size - in->at) {
        in->ran_out = true;
        return STR("");
    }
    in->at += size;
    return (struct str){in->bytes.data + in->at - size, size};
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t take_number(struct fields *in, size_t size)
{
    const struct str field = take_bytes(in, size);
    uint64_t raw = 0;
    if (field.size == size)
        memcpy(&raw, field.data, size);
    return in->little ? le64toh(raw) : be64toh(raw) >> (64 - 8 * size);
}

static inline uint16_t take_u16(struct fields *in)
{
    return (uint16_t)take_number(in, 2);
}

static inline uint32_t take_u32(struct fields *in)
{
    return (uint32_t)take_number(in, 4);
}

static inline uint64_t take_u64(struct fields *in)
{
    return take_number(in, 8);
}

static inline struct str take_string(struct fields *in)
{
    return take_bytes(in, take_u32(in));
}

static inline double real_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
