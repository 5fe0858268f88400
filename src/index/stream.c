#include "index/stream.h"

#include "base/hash.h"
#include "base/number.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

size_t streams_cost(const struct streams *streams)
{
    size_t cost = streams->count * sizeof *streams->items;
    for (size_t i = 0; i < streams->count; i++)
        cost += streams->items[i].span_count * sizeof(struct span);
    const size_t descriptor = 4 << 20; /* so that idle spools cannot use up all descriptors */
    return cost + (streams->spooled ? descriptor : 0);
}

void streams_release(struct streams *streams)
{
    for (size_t i = 0; i < streams->count; i++)
        stream_release(&streams->items[i]);
    free(streams->items);
    if (streams->spooled)
        close(streams->spool);
    *streams = (struct streams){0};
}

uint64_t stream_length(const struct stream *stream)
{
    if (stream->span_count == 0)
        return 0;
    const struct span *last = &stream->spans[stream->span_count - 1];
    return last->offset + last->length;
}

struct span stream_span(const struct stream *stream, size_t index)
{
    assert(index < stream->span_count);
    return stream->spans[index];
}

uint64_t stream_bytes(const struct stream *stream, size_t first, size_t end)
{
    uint64_t size = 0;
    for (size_t i = first; i < end; i++)
        size += stream->spans[i].length;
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
        count += stream->spans[i].count;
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
    ARRAY(struct span)
    spans = {stream->spans, stream->span_count, MAX(stream->span_capacity, stream->span_count)};
    stream->failed |= !ARRAY_PUSH(&spans, span);
    stream->spans = spans.items;
    stream->span_count = spans.count;
    stream->span_capacity = spans.capacity;
}

void stream_truncate(struct stream *stream, size_t count)
{
    stream->span_count = MIN(stream->span_count, count);
}

void stream_shift_keys(struct stream *stream, int64_t shift)
{
    for (size_t i = 0; i < stream->span_count; i++) {
        struct span *span = &stream->spans[i];
        span->first_key = add_saturating(span->first_key, shift);
        span->last_key = add_saturating(span->last_key, shift);
        span->sample_key = add_saturating(span->sample_key, shift);
    }
    stream->scan.key = add_saturating(stream->scan.key, shift);
    stream->scan.earliest = add_saturating(stream->scan.earliest, shift);
}

void stream_raise_keys(struct stream *stream, int64_t least)
{
    for (size_t i = 0; i < stream->span_count && stream->spans[i].first_key < least; i++) {
        stream->spans[i].first_key = least;
        stream->spans[i].last_key = MAX(stream->spans[i].last_key, least);
    }
}

uint64_t stream_hash(const struct stream *stream)
{
    return stream->span_count ? stream->spans[stream->span_count - 1].hash : 0;
}

size_t stream_seek(const struct stream *stream, int64_t key)
{
    size_t at;
    BISECT(at, stream->span_count, stream->spans[at].last_key < key);
    return at;
}

uint64_t span_hash(const struct span *previous, const void *bytes, size_t size)
{
    return hash_u64(previous ? previous->hash : 0, hash_bytes(0, bytes, size));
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
    stream->span_count = stream->span_capacity = 0;
}

void stream_pack(const struct stream *stream, struct buf *out)
{
    buf_add(out, &stream->scan, sizeof stream->scan);
    pack_bytes(out, stream->spans, stream->span_count * sizeof *stream->spans);
}

void stream_unpack(struct stream *stream, struct unpacker *in, uint64_t size)
{
    unpack(in, &stream->scan, sizeof stream->scan);
    stream->spans = unpack_array(in, sizeof *stream->spans, &stream->span_count);
    in->failed |= !stream->spans;
    struct span before = {.last_key = INT64_MIN};
    for (size_t i = 0; !in->failed && i < stream->span_count; i++) {
        const struct span *span = &stream->spans[i];
        in->failed = span->offset < before.offset + before.length || span->offset > size ||
                     span->length > size - span->offset || span->count > span->length ||
                     span->first_key < before.last_key || span->last_key < span->first_key;
        before = *span;
    }
}
