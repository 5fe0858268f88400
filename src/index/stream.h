/*
 * A stream is one worker's records, cut into spans. Each span is a checkpoint: it can be read,
 * verified and parsed without those before it.
 *
 * A record's key is the largest time so far in its stream, so keys never fall. Merging streams
 * means sorting by (key, the stream's place, position).
 *
 * The spans are a paged array (index/paged.h), so few of them are in memory. Others ask for a span
 * by its number and get a copy.
 *
 * Failure is sticky, as with a FILE. If a span cannot be stored or fetched, the stream has failed:
 * queries go on answering, with empty spans for the missing ones, and span_read fails. Whoever
 * decides something from queries alone calls stream_check before using the result.
 *
 * Any number of threads may query and read a stream. Only its maker changes it, before sharing it.
 */
#ifndef RANKFS_INDEX_STREAM_H
#define RANKFS_INDEX_STREAM_H

#include "run/env.h"

struct cache_draft;

struct span {
    uint64_t offset;
    int64_t first_key, last_key;
    int64_t sample_key;     /* of a record picked by span_sample: where a cut may fall */
    uint64_t hash;          /* of its bytes and of all spans before it */
    uint64_t state;         /* the format's own: what parsing needs from before the span */
    uint32_t length, count; /* bytes and records */
};

/* A bit of a span's state that the format may use for whatever it wants counted. */
#define SPAN_COUNTED 1

struct span_totals {
    uint64_t bytes, records;
    uint64_t counted; /* spans with SPAN_COUNTED */
};

/* What a scan has learned of a whole stream. Plain data, which the cache keeps. */
struct scan {
    int64_t key;      /* the largest time */
    int64_t earliest; /* the smallest time */
    uint64_t own[8];  /* the format's own */
};

#define EMPTY_SCAN ((struct scan){.key = INT64_MIN, .earliest = INT64_MAX})

struct stream {
    const struct input *input; /* borrowed; where the bytes are, unless they are in a spool */
    int spool;                 /* borrowed descriptor, or -1 */
    uint64_t slot;             /* the cache file that describes it */
    struct span_table *spans;  /* owned; NULL until it has one */
    size_t span_count;
    bool failed; /* memory ran out, and a span is missing; see stream_check */
    struct scan scan;
    int error; /* why the input cannot be read (see input_trouble), or 0 */
};

/* Owns its streams' spans, and the spools if they are in any. A zeroed one is empty. */
struct streams {
    struct stream *items;
    size_t count;
    struct held_file *spools; /* a list; see index/cache.h */
};

size_t streams_cost(const struct streams *streams);
void streams_release(struct streams *streams);

static inline bool stream_is_spooled(const struct stream *stream)
{
    return stream->spool >= 0;
}

/* A copy of one span. `index` is below span_count. */
struct span stream_span(const struct stream *stream, size_t index);
/* What its first `count` spans hold. */
struct span_totals stream_totals(const struct stream *stream, size_t count);

/* Must be true up to some span, and false from there on. */
typedef bool span_predicate(const void *arg, size_t index, const struct span *span);
/* The first span for which it is false, or span_count. It is quickest near the last answer. */
size_t stream_search(const struct stream *stream, span_predicate *is_before, const void *arg);
/* The first span whose last key is at least `key`; span_count if there is none. */
size_t stream_seek(const struct stream *stream, int64_t key);
/* Where its last whole record ends. */
uint64_t stream_length(const struct stream *stream);
/* The bytes in the spans from `first` up to `end`. In a spool they do not lie side by side. */
uint64_t stream_bytes(const struct stream *stream, size_t first, size_t end);
/* The same for all its spans. */
uint64_t stream_size(const struct stream *stream);
uint64_t stream_records(const struct stream *stream);
/* Stands for all its bytes. */
uint64_t stream_hash(const struct stream *stream);
/* True if these are the bytes that the span was made from. */
bool stream_verify(const struct stream *stream, size_t index, const char *bytes);
int stream_check(const struct stream *stream, struct error *err);
/* Makes stream_check fail: for the owner of another array on its spans that has lost a page. */
void stream_set_damaged(const struct stream *stream);

/* Adds a span of `span.length` bytes, which lies behind the last one, and sets its hash. */
void stream_append(struct stream *stream, struct span span, const char *bytes);
/* As paged_spill and paged_seal. The first also does a stream_check. */
int stream_spill(struct stream *stream, struct cache_draft *draft, struct error *err);
int stream_seal(struct stream *stream, struct cache_draft *draft, struct error *err);
/* Keeps only the first `count` spans. */
void stream_truncate(struct stream *stream, size_t count);
/* Adds `shift` to all keys and times. After this or the next, no span may be appended. */
void stream_shift_keys(struct stream *stream, int64_t shift);
/* Raises the spans' keys that are below `least` to it: for records that precede the first time. */
void stream_raise_keys(struct stream *stream, int64_t least);

/* Frees its spans, and leaves it without any. */
void stream_release(struct stream *stream);

/* Which of a span's `count` records to sample. It differs with `seed`, and is even over seeds. */
static inline size_t span_sample(uint64_t seed, size_t count)
{
    return (size_t)((seed * 0x9e3779b97f4a7c15 >> 32) * count >> 32);
}

/* The spans, as one paged array, and then the scan. */
void stream_pack(struct stream *stream, struct cache_draft *draft, struct buf *out);
/* The spans must be in order and lie within `size` bytes. `file` is as for paged_unpack. */
void stream_unpack(struct stream *stream, struct unpacker *in, struct held_file *file,
                   uint64_t size);

/* Bytes behind a span that may be read, though they mean nothing. */
enum {
    SPAN_SLACK = 64
};

/* Reads spans one after another, several to a system call. Zero it, then set the first three. */
struct span_reader {
    struct env *env;
    const struct stream *stream;
    size_t end;       /* no span from this one on is read ahead */
    struct span span; /* a copy of the one that span_read gave last */
    size_t first, count;
    uint64_t offset; /* of `bytes`, which has the `count` spans from `first` on */
    struct buf bytes;
};

/* The span's bytes, valid until the next call; or NULL. ESTALE if they are not what was indexed. */
const char *span_read(struct span_reader *reader, size_t span, struct error *err);
/* Turns to another stream, and keeps the memory. */
void span_reader_aim(struct span_reader *reader, const struct stream *stream, size_t end);
void span_reader_release(struct span_reader *reader);

#endif
