#include "index/stream.h"

#include "base/hash.h"
#include "base/number.h"
#include "index/cache.h"

#include <assert.h>
#include <stdlib.h>

struct span_table {
    size_t capacity;
    struct span items[];
};

static bool reserve(struct stream *stream, size_t count)
{
    const size_t had = stream->spans ? stream->spans->capacity : 0;
    if (count <= had)
        return true;
    const size_t capacity = MAX(count, had + had / 2);
    struct span_table *table =
        realloc(stream->spans, sizeof *table + capacity * sizeof *table->items);
    if (!table)
        return false;
    table->capacity = capacity;
    stream->spans = table;
    return true;
}

size_t streams_cost(const struct streams *streams)
{
    size_t cost = streams->count * sizeof *streams->items;
    for (size_t i = 0; i < streams->count; i++)
        cost += streams->items[i].span_count * sizeof(struct span);
    for (const struct held_file *spool = streams->spools; spool; spool = spool->next)
        cost += spool->cost;
    return cost;
}

void streams_release(struct streams *streams)
{
    for (size_t i = 0; i < streams->count; i++)
        stream_release(&streams->items[i]);
    free(streams->items);
    for (struct held_file *spool = streams->spools, *next; spool; spool = next) {
        next = spool->next;
        cache_let_go(spool);
    }
    *streams = (struct streams){0};
}

uint64_t stream_length(const struct stream *stream)
{
    if (stream->span_count == 0)
        return 0;
    const struct span *last = &stream->spans->items[stream->span_count - 1];
    return last->offset + last->length;
}

struct span stream_span(const struct stream *stream, size_t index)
{
    assert(index < stream->span_count);
    return stream->spans->items[index];
}

uint64_t stream_bytes(const struct stream *stream, size_t first, size_t end)
{
    uint64_t size = 0;
    for (size_t i = first; i < end; i++)
        size += stream->spans->items[i].length;
    return size;
}

uint64_t stream_size(const struct stream *stream)
{
    return stream_is_spooled(stream) ? stream_bytes(stream, 0, stream->span_count)
                                     : stream_length(stream);
}

uint64_t stream_records(const struct stream *stream)
{
    uint64_t count = 0;
    for (size_t i = 0; i < stream->span_count; i++)
        count += stream->spans->items[i].count;
    return count;
}

int stream_check(const struct stream *stream, struct error *err)
{
    return stream->failed ? FAIL_MEMORY(err) : 0;
}

void stream_append(struct stream *stream, struct span span, const char *bytes)
{
    assert(span.offset >= stream_length(stream));
    span.hash = hash_u64(stream_hash(stream), hash_bytes(0, bytes, span.length));
    if (reserve(stream, stream->span_count + 1))
        stream->spans->items[stream->span_count++] = span;
    else
        stream->failed = true;
}

void stream_truncate(struct stream *stream, size_t count)
{
    stream->span_count = MIN(stream->span_count, count);
}

void stream_shift_keys(struct stream *stream, int64_t shift)
{
    for (size_t i = 0; i < stream->span_count; i++) {
        struct span *span = &stream->spans->items[i];
        span->first_key = add_saturating(span->first_key, shift);
        span->last_key = add_saturating(span->last_key, shift);
        span->sample_key = add_saturating(span->sample_key, shift);
    }
    stream->scan.key = add_saturating(stream->scan.key, shift);
    stream->scan.earliest = add_saturating(stream->scan.earliest, shift);
}

void stream_raise_keys(struct stream *stream, int64_t least)
{
    for (size_t i = 0; i < stream->span_count && stream->spans->items[i].first_key < least; i++) {
        stream->spans->items[i].first_key = least;
        stream->spans->items[i].last_key = MAX(stream->spans->items[i].last_key, least);
    }
}

uint64_t stream_hash(const struct stream *stream)
{
    return stream->span_count ? stream->spans->items[stream->span_count - 1].hash : 0;
}

size_t stream_seek(const struct stream *stream, int64_t key)
{
    size_t at;
    BISECT(at, stream->span_count, stream->spans->items[at].last_key < key);
    return at;
}

bool stream_verify(const struct stream *stream, size_t index, const char *bytes)
{
    const struct span span = stream_span(stream, index);
    const uint64_t before = index ? stream_span(stream, index - 1).hash : 0;
    return span.hash == hash_u64(before, hash_bytes(0, bytes, span.length));
}

void stream_release(struct stream *stream)
{
    free(stream->spans);
    stream->spans = NULL;
    stream->span_count = 0;
}

void stream_pack(const struct stream *stream, struct buf *out)
{
    buf_add(out, &stream->scan, sizeof stream->scan);
    pack_u64(out, stream->span_count);
    if (stream->span_count)
        buf_add(out, stream->spans->items, stream->span_count * sizeof(struct span));
}

void stream_unpack(struct stream *stream, struct unpacker *in, uint64_t size)
{
    unpack(in, &stream->scan, sizeof stream->scan);
    const size_t count = unpack_count(in, sizeof(struct span));
    in->failed |= !reserve(stream, count);
    if (in->failed || count == 0)
        return;
    array_prefault(stream->spans->items, count * sizeof(struct span));
    unpack(in, stream->spans->items, count * sizeof(struct span));
    stream->span_count = count;
    struct span before = {.last_key = INT64_MIN};
    for (size_t i = 0; !in->failed && i < stream->span_count; i++) {
        const struct span *span = &stream->spans->items[i];
        in->failed = span->offset < before.offset + before.length || span->offset > size ||
                     span->length > size - span->offset || span->count > span->length ||
                     span->first_key < before.last_key || span->last_key < span->first_key;
        before = *span;
    }
}
