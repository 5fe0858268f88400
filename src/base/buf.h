/*
 * A growable byte buffer, and a reader that takes one apart.
 *
 * Failure is sticky in both, so that a writer or parser can run straight through and check once.
 */
#ifndef RANKFS_BASE_BUF_H
#define RANKFS_BASE_BUF_H

#include "base/error.h"
#include "base/str.h"

#include <stdarg.h>

/* A zeroed one is empty. */
struct buf {
    char *data; /* owned */
    size_t size, capacity;
    bool failed; /* memory ran out, and bytes are missing */
};

bool buf_grow(struct buf *buf, size_t more);

/* Room for `more` bytes at the end, or NULL. Write there, then advance `size`. */
static inline char *buf_room(struct buf *buf, size_t more)
{
    if ((!buf->data || buf->capacity - buf->size < more) && (!buf_grow(buf, more) || !buf->data))
        return NULL;
    return buf->data + buf->size;
}

static inline struct str buf_str(const struct buf *buf)
{
    return (struct str){buf->data ? buf->data : "", buf->size};
}

void buf_add(struct buf *buf, const void *bytes, size_t size);
void buf_str_add(struct buf *buf, struct str s);
void buf_text(struct buf *buf, const char *text);
void buf_char(struct buf *buf, char c);
void buf_u64(struct buf *buf, uint64_t value);
void buf_i64(struct buf *buf, int64_t value);
void buf_double(struct buf *buf, double value);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3); /* in the C locale */
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* The contents with a NUL behind them, or "" after a failure. Valid until the next change. */
const char *buf_cstr(struct buf *buf);
int buf_check(const struct buf *buf, struct error *err);
void buf_release(struct buf *buf); /* leaves it empty and usable */
void buf_release_value(void *buf); /* the same, for the memo_type of a `struct buf` */

/* Packing, for the cache: native byte order, no alignment. */
void pack_u64(struct buf *buf, uint64_t value);
void pack_bytes(struct buf *buf, const void *bytes, size_t size); /* with their length */

struct unpacker {
    struct str rest;
    bool failed; /* ran off the end; every result from then on is zero or empty */
};

void unpack(struct unpacker *in, void *out, size_t size);
uint64_t unpack_u64(struct unpacker *in);
bool unpack_bool(struct unpacker *in); /* from one byte */
struct str unpack_bytes(struct unpacker *in);
/* A count of things that each take at least `least_size` bytes: never more than can follow. */
size_t unpack_count(struct unpacker *in, size_t least_size);
/* An owned copy of an array packed by pack_bytes. NULL if memory is out. */
void *unpack_array(struct unpacker *in, size_t item_size, size_t *count);

#endif
