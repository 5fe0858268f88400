#include "views/parquet/thrift.h"

#include "views/protobuf/wire.h"

#include <assert.h>

enum {
    LARGEST_NIBBLE = 15
};

static void begin_field(struct thrift *thrift, unsigned field, enum thrift_type type)
{
    if (field == THRIFT_ELEMENT)
        return;
    unsigned *last = &thrift->last_field[thrift->depth];
    assert(field > *last && field - *last <= LARGEST_NIBBLE);
    buf_char(thrift->out, (char)((field - *last) << 4 | type));
    *last = field;
}

void thrift_i32(struct thrift *thrift, unsigned field, int64_t value)
{
    begin_field(thrift, field, THRIFT_I32);
    protobuf_varint(thrift->out, zigzag(value));
}

void thrift_i64(struct thrift *thrift, unsigned field, int64_t value)
{
    begin_field(thrift, field, THRIFT_I64);
    protobuf_varint(thrift->out, zigzag(value));
}

void thrift_bytes(struct thrift *thrift, unsigned field, struct str bytes)
{
    begin_field(thrift, field, THRIFT_BYTES);
    protobuf_varint(thrift->out, bytes.size);
    buf_str_add(thrift->out, bytes);
}

void thrift_list(struct thrift *thrift, unsigned field, enum thrift_type type, size_t count)
{
    begin_field(thrift, field, THRIFT_LIST);
    const bool is_long = count >= LARGEST_NIBBLE;
    buf_char(thrift->out, (char)((is_long ? LARGEST_NIBBLE : count) << 4 | type));
    if (is_long)
        protobuf_varint(thrift->out, count);
}

void thrift_begin(struct thrift *thrift, unsigned field)
{
    assert(thrift->depth + 1 < THRIFT_DEEPEST);
    begin_field(thrift, field, THRIFT_STRUCT);
    thrift->last_field[++thrift->depth] = 0;
}

void thrift_end(struct thrift *thrift)
{
    buf_char(thrift->out, 0);
    thrift->depth -= thrift->depth > 0;
}
