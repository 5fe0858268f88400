#include "base/buf.h"

#include "base/array.h"
#include "base/number.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

bool buf_grow(struct buf *buf, size_t more)
{
    assert(buf->size <= buf->capacity);
    if (!buf->failed && !array_grow(&buf->data, &buf->capacity, buf->size, MAX(more, 56), 1))
        buf->failed = true;
    return !buf->failed;
}

void buf_add(struct buf *buf, const void *bytes, size_t size)
{
    char *room = size ? buf_room(buf, size) : NULL;
    if (room) {
        memcpy(room, bytes, size);
        buf->size += size;
    }
}

void buf_str_add(struct buf *buf, struct str s)
{
    buf_add(buf, s.data, s.size);
}

void buf_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_char(struct buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

void buf_u64(struct buf *buf, uint64_t value)
{
    char text[NUMBER_ROOM];
    buf_add(buf, text, (size_t)(put_u64(text, value) - text));
}

void buf_i64(struct buf *buf, int64_t value)
{
    char text[NUMBER_ROOM];
    buf_add(buf, text, (size_t)(put_i64(text, value) - text));
}

void buf_double(struct buf *buf, double value)
{
    char text[NUMBER_ROOM];
    buf_add(buf, text, (size_t)(put_double(text, value) - text));
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    const locale_t before = uselocale(c_locale());
    size_t wanted = 128;
    for (char *room; (room = buf_room(buf, wanted));) {
        va_list copy;
        va_copy(copy, args);
        const int size = vsnprintf(room, wanted, format, copy);
        va_end(copy);
        if (size < 0) {
            buf->failed = true;
            break;
        }
        if ((size_t)size < wanted) {
            buf->size += (size_t)size;
            break;
        }
        wanted = (size_t)size + 1;
    }
    uselocale(before);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

const char *buf_cstr(struct buf *buf)
{
    char *room = buf_room(buf, 1);
    if (!room || buf->failed)
        return "";
    *room = '\0';
    return buf->data;
}

int buf_check(const struct buf *buf, struct error *err)
{
    return buf->failed ? FAIL_MEMORY(err) : 0;
}

void buf_release(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

void buf_release_value(void *buf)
{
    buf_release(buf);
}

void pack_u64(struct buf *buf, uint64_t value)
{
    buf_add(buf, &value, sizeof value);
}

void pack_bytes(struct buf *buf, const void *bytes, size_t size)
{
    pack_u64(buf, size);
    buf_add(buf, bytes, size);
}

void unpack(struct unpacker *in, void *out, size_t size)
{
    if (size == 0)
        return;
    if (in->failed || in->rest.size < size) {
        in->failed = true;
        memset(out, 0, size);
        return;
    }
    array_prefault(out, size);
    memcpy(out, in->rest.data, size);
    in->rest = str_from(in->rest, size);
}

uint64_t unpack_u64(struct unpacker *in)
{
    uint64_t value;
    unpack(in, &value, sizeof value);
    return value;
}

bool unpack_bool(struct unpacker *in)
{
    unsigned char value;
    unpack(in, &value, sizeof value);
    return value != 0;
}

size_t unpack_count(struct unpacker *in, size_t least_size)
{
    const uint64_t count = unpack_u64(in);
    if (count > in->rest.size / least_size)
        in->failed = true;
    return in->failed ? 0 : (size_t)count;
}

struct str unpack_bytes(struct unpacker *in)
{
    const size_t size = unpack_count(in, 1);
    if (size == 0)
        return STR("");
    const struct str bytes = {in->rest.data, size};
    in->rest = str_from(in->rest, size);
    return bytes;
}

void *unpack_array(struct unpacker *in, size_t item_size, size_t *count)
{
    const struct str bytes = unpack_bytes(in);
    if (bytes.size % item_size)
        in->failed = true;
    void *items = malloc(MAX(bytes.size, 1));
    *count = items ? bytes.size / item_size : 0;
    if (items)
        unpack(&(struct unpacker){bytes}, items, bytes.size);
    return items;
}
