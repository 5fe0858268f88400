/* Reads a stream's bytes, from its input or its spool, and verifies them against the index. */
#include "index/stream.h"

#include "base/clock.h"
#include "base/io.h"
#include "index/cache.h"

/* Small enough to be still in the processor's cache when it is parsed. */
#define READ_AHEAD ((size_t)256 * 1024)

/*
 * Usually the input has changed, and its next version will be indexed. But if it looks the same,
 * or the bytes are a spool's, then the cache is wrong, and would stay so.
 */
static int fail_mismatch(const struct span_reader *reader, struct error *err)
{
    const struct stream *stream = reader->stream;
    bool cache_is_wrong = stream_is_spooled(stream);
    if (!cache_is_wrong) {
        struct input now = {.path = stream->input->path};
        cache_is_wrong = input_stat(&reader->env->files, &now, err) == 0 &&
                         input_hash(0, &now) == input_hash(0, stream->input);
        input_release(&now);
    }
    if (cache_is_wrong)
        cache_invalidate(reader->env->cache, stream->slot);
    if (stream_is_spooled(stream))
        return FAIL(err, ESTALE,
                    "a file in the cache was damaged, and has been removed; try again");
    return FAIL(err, ESTALE, "%s changed while it was being read", stream->input->path);
}

static int read_bytes(const struct span_reader *reader, char *bytes, size_t size, uint64_t offset,
                      struct error *err)
{
    const struct stream *stream = reader->stream;
    if (!stream_is_spooled(stream))
        return input_read(&reader->env->files, stream->input, bytes, size, offset, err);
    const int64_t began = clock_ns(CLOCK_MONOTONIC);
    const ssize_t got = read_at(stream->spool, bytes, size, offset);
    if (got < 0)
        return FAIL_ERRNO(err, "cannot read a file in the cache");
    files_time_read(&reader->env->files, began, size);
    return (size_t)got < size ? fail_mismatch(reader, err) : 0;
}

/* Reads `reader->span`, which is number `first`, and those that lie right behind it. */
static int fill(struct span_reader *reader, size_t first, struct error *err)
{
    const struct stream *stream = reader->stream;
    const uint64_t offset = reader->span.offset;
    size_t end = first + 1, size = reader->span.length;
    for (; end < reader->end; end++) {
        const struct span next = stream_span(stream, end);
        if (next.offset != offset + size || size + next.length > READ_AHEAD)
            break;
        size += next.length;
    }

    reader->count = 0;
    char *bytes = buf_room(&reader->bytes, size + SPAN_SLACK);
    if (!bytes)
        return FAIL_MEMORY(err);
    memset(bytes + size, 0, SPAN_SLACK);
    if (read_bytes(reader, bytes, size, offset, err) < 0)
        return error_code(err);
    for (size_t i = first; i < end; i++)
        if (!stream_verify(stream, i, bytes + (stream_span(stream, i).offset - offset)))
            return fail_mismatch(reader, err);
    reader->first = first;
    reader->offset = offset;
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
