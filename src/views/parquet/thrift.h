/*
 * Writes Thrift's compact protocol, in which Parquet has its page headers and its footer. The
 * fields of a struct must be given in ascending order.
 *
 *     struct thrift thrift = {out};       the outermost struct is open
 *     thrift_i32(&thrift, 1, 7);
 *     thrift_list(&thrift, 2, THRIFT_STRUCT, 1);
 *     thrift_begin(&thrift, THRIFT_ELEMENT);
 *     thrift_end(&thrift);
 *     thrift_end(&thrift);
 */
#ifndef RANKFS_VIEWS_PARQUET_THRIFT_H
#define RANKFS_VIEWS_PARQUET_THRIFT_H

#include "base/buf.h"

enum thrift_type {
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BYTES = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12
};

enum {
    THRIFT_ELEMENT = 0, /* in the place of a field's number: the next element of a list */
    THRIFT_DEEPEST = 8
};

struct thrift {
    struct buf *out;
    unsigned depth;
    unsigned last_field[THRIFT_DEEPEST]; /* of each open struct */
};

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

void thrift_i32(struct thrift *thrift, unsigned field, int64_t value);
void thrift_i64(struct thrift *thrift, unsigned field, int64_t value);
void thrift_bytes(struct thrift *thrift, unsigned field, struct str bytes);
void thrift_list(struct thrift *thrift, unsigned field, enum thrift_type type, size_t count);
void thrift_begin(struct thrift *thrift, unsigned field);
void thrift_end(struct thrift *thrift);

#endif
