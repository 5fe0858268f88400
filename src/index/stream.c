#include "index/stream.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/number.h"
#include "index/cache.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

/* Small enough to be still in the processor's cache when it is parsed. */
#define READ_AHEAD ((size_t)256 * 1024)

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
        free(streams->items[i].spans);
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

void spans_pack(const struct stream *stream, struct buf *out)
{
    buf_add(out, &stream->scan, sizeof stream->scan);
    pack_bytes(out, stream->spans, stream->span_count * sizeof *stream->spans);
}

void spans_unpack(struct stream *stream, struct unpacker *in, uint64_t size)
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

/*
 * Usually the input has changed, and its next version will be indexed. But if it looks the same,
 * or the bytes are a spool's, then the cache is wrong, and would stay so.
 */
static int fail_mismatch(const struct span_reader *reader, struct error *err)
{
    const struct stream *stream = reader->stream;
    bool cache_is_wrong = stream->spool >= 0;
    if (!cache_is_wrong) {
        struct input now = {.path = stream->input->path};
        cache_is_wrong = input_stat(&reader->env->files, &now, err) == 0 &&
                         input_hash(0, &now) == input_hash(0, stream->input);
        input_release(&now);
    }
    if (cache_is_wrong)
        cache_distrust(reader->env->cache, stream->slot);
    if (stream->spool >= 0)
        return FAIL(err, ESTALE,
                    "a file in the cache was damaged, and has been removed; try again");
    return FAIL(err, ESTALE, "%s changed while it was being read", stream->input->path);
}

static int fill(struct span_reader *reader, size_t first, struct error *err)
{
    const struct stream *stream = reader->stream;
    const struct span *spans = stream->spans;
    size_t end = first + 1, size = spans[first].length;
    for (; end < reader->end && spans[end].offset == spans[first].offset + size &&
           size + spans[end].length <= READ_AHEAD;
         end++)
        size += spans[end].length;

    reader->count = 0;
    char *bytes = buf_room(&reader->bytes, size + SPAN_SLACK);
    if (!bytes)
        return FAIL_MEMORY(err);
    memset(bytes + size, 0, SPAN_SLACK);
    if (stream->spool < 0) {
        if (input_read(&reader->env->files, stream->input, bytes, size, spans[first].offset, err) <
            0)
            return error_code(err);
    } else {
        const int64_t began = clock_ns(CLOCK_MONOTONIC);
        const ssize_t got = read_at(stream->spool, bytes, size, spans[first].offset);
        if (got < 0)
            return FAIL_ERRNO(err, "cannot read a file in the cache");
        files_time_read(&reader->env->files, began, size);
        if ((size_t)got < size)
            return fail_mismatch(reader, err);
    }
    for (size_t i = first; i < end; bytes += spans[i++].length)
        if (span_hash(i ? &spans[i - 1] : NULL, bytes, spans[i].length) != spans[i].hash)
            return fail_mismatch(reader, err);
    reader->first = first;
    reader->offset = spans[first].offset;
    reader->count = end - first;
    return pool_check(reader->env->cpus, err);
}

const char *span_read(struct span_reader *reader, size_t span, struct error *err)
{
    reader->span = stream_span(reader->stream, span);
    if (stream_check(reader->stream, err) < 0 ||
        (span - reader->first >= reader->count && fill(reader, span, err) < 0))
        return NULL;
    return reader->bytes.data + (reader->span.offset - reader->offset);
}

void span_reader_aim(struct span_reader *reader, const struct stream *stream, size_t end)
{
    reader->stream = stream;
    reader->end = end;
    reader->count = 0;
}

void span_reader_release(struct span_reader *reader)
{
    buf_release(&reader->bytes);
    reader->count = 0;
}
