#include "views/protobuf/wire.h"

void protobuf_varint(struct buf *out, uint64_t value)
{
    char bytes[LONGEST_VARINT];
    buf_add(out, bytes, (size_t)((char *)put_varint(bytes, value) - bytes));
}

void protobuf_number(struct buf *out, unsigned field, uint64_t value)
{
    protobuf_varint(out, field << 3 | WIRE_VARINT);
    protobuf_varint(out, value);
}

void protobuf_nested(struct buf *out, unsigned field, struct buf *inner)
{
    protobuf_varint(out, field << 3 | WIRE_BYTES);
    protobuf_varint(out, inner->size);
    buf_str_add(out, buf_str(inner));
    out->failed |= inner->failed;
    inner->size = 0;
}
