#include "index/stream.h"

#include "base/hash.h"
#include "base/number.h"
#include "index/cache.h"
#include "index/paged.h"

#include <assert.h>
#include <stdlib.h>

#define LONGEST_STEP ((size_t)64) /* of a search, before it turns to halving */

/* A span as it is stored. */
struct row {
    struct span span;
    struct span_totals through; /* of this span and all before it */
};

struct span_table {
    struct paged rows;
    uint64_t limit;       /* no span may end beyond it */
    int64_t shift, least; /* a stored key stands for MAX(key + shift, least) */
    atomic_size_t hint;   /* where the last search ended */
    atomic_bool damaged;
};

static bool make_table(struct stream *stream)
{
    if (!stream->spans && (stream->spans = malloc(sizeof *stream->spans)))
        *stream->spans = (struct span_table){PAGED_ARRAY(struct row), .least = INT64_MIN};
    return stream->spans != NULL;
}

size_t streams_cost(const struct streams *streams)
{
    size_t cost = streams->count * sizeof *streams->items;
    for (size_t i = 0; i < streams->count; i++)
        if (streams->items[i].spans)
            cost += sizeof(struct span_table) + paged_cost(&streams->items[i].spans->rows);
    for (const struct held_file *spool = streams->spools; spool; spool = spool->next)
        cost += spool->cost / spool->holders;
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

static bool is_sound(const struct span *span, uint64_t limit)
{
    return span->offset <= limit && span->length <= limit - span->offset &&
           span->count <= span->length && span->first_key <= span->last_key;
}

static struct row row_at(const struct stream *stream, size_t index)
{
    assert(index < stream->span_count);
    struct row row;
    if (paged_get(&stream->spans->rows, index, &row) && is_sound(&row.span, stream->spans->limit))
        return row;
    stream_set_damaged(stream);
    return (struct row){0};
}

struct span stream_span(const struct stream *stream, size_t index)
{
    struct span span = row_at(stream, index).span;
    const int64_t shift = stream->spans->shift, least = stream->spans->least;
    span.first_key = MAX(add_saturating(span.first_key, shift), least);
    span.last_key = MAX(add_saturating(span.last_key, shift), least);
    span.sample_key = add_saturating(span.sample_key, shift);
    return span;
}

struct span_totals stream_totals(const struct stream *stream, size_t count)
{
    return count ? row_at(stream, count - 1).through : (struct span_totals){0};
}

uint64_t stream_length(const struct stream *stream)
{
    if (stream->span_count == 0)
        return 0;
    const struct span last = stream_span(stream, stream->span_count - 1);
    return last.offset + last.length;
}

uint64_t stream_bytes(const struct stream *stream, size_t first, size_t end)
{
    return first < end ? stream_totals(stream, end).bytes - stream_totals(stream, first).bytes : 0;
}

uint64_t stream_size(const struct stream *stream)
{
    return stream_totals(stream, stream->span_count).bytes;
}

uint64_t stream_records(const struct stream *stream)
{
    return stream_totals(stream, stream->span_count).records;
}

uint64_t stream_hash(const struct stream *stream)
{
    return stream->span_count ? stream_span(stream, stream->span_count - 1).hash : 0;
}

size_t stream_search(const struct stream *stream, span_predicate *is_before, const void *arg)
{
    if (stream->span_count == 0)
        return 0;
    /* Readers mostly go on from where they were. Steps that double stay on that page. */
    size_t low = 0, high = stream->span_count;
    /* MIN would load it twice, and another reader may change it in between. */
    const size_t hint = atomic_load_explicit(&stream->spans->hint, memory_order_relaxed);
    size_t at = MIN(hint, high - 1);
    for (size_t step = 1; low < high; step *= 2) {
        const struct span span = stream_span(stream, at);
        if (is_before(arg, at, &span))
            low = at + 1;
        else
            high = at;
        const size_t reach = MIN(step - 1, (high - low) / 2);
        at = step > LONGEST_STEP ? low + (high - low) / 2
             : low > at          ? low + reach
                                 : high - 1 - reach;
        step = MIN(step, LONGEST_STEP);
    }
    atomic_store_explicit(&stream->spans->hint, low, memory_order_relaxed);
    return low;
}

static bool ends_before(const void *key, size_t index, const struct span *span)
{
    (void)index;
    return span->last_key < *(const int64_t *)key;
}

size_t stream_seek(const struct stream *stream, int64_t key)
{
    return stream_search(stream, ends_before, &key);
}

bool stream_verify(const struct stream *stream, size_t index, const char *bytes)
{
    const struct span span = stream_span(stream, index);
    const uint64_t before = index ? stream_span(stream, index - 1).hash : 0;
    return span.hash == hash_u64(before, hash_bytes(0, bytes, span.length));
}

void stream_set_damaged(const struct stream *stream)
{
    if (stream->spans)
        stream->spans->damaged = true;
}

int stream_check(const struct stream *stream, struct error *err)
{
    if (stream->spans && stream->spans->damaged)
        return paged_fail(err);
    return stream->failed ? FAIL_MEMORY(err) : 0;
}

void stream_append(struct stream *stream, struct span span, const char *bytes)
{
    assert(!stream->spans || (stream->spans->shift == 0 && stream->spans->least == INT64_MIN));
    struct row row = stream->span_count ? row_at(stream, stream->span_count - 1) : (struct row){0};
    assert(span.offset >= row.span.offset + row.span.length);
    span.hash = hash_u64(row.span.hash, hash_bytes(0, bytes, span.length));
    row = (struct row){span,
                       {row.through.bytes + span.length, row.through.records + span.count,
                        row.through.counted + (span.state & SPAN_COUNTED)}};
    if (!make_table(stream) || !paged_append(&stream->spans->rows, &row)) {
        stream->failed = true;
        return;
    }
    stream->span_count++;
    stream->spans->limit = MAX(stream->spans->limit, span.offset + span.length);
}

int stream_spill(struct stream *stream, struct cache_draft *draft, struct error *err)
{
    if (stream_check(stream, err) < 0)
        return error_code(err);
    return stream->spans ? paged_spill(&stream->spans->rows, draft, err) : 0;
}

int stream_seal(struct stream *stream, struct cache_draft *draft, struct error *err)
{
    return stream->spans ? paged_seal(&stream->spans->rows, draft, err) : 0;
}

void stream_truncate(struct stream *stream, size_t count)
{
    stream->span_count = MIN(stream->span_count, count);
    if (stream->spans)
        paged_truncate(&stream->spans->rows, count);
}

void stream_shift_keys(struct stream *stream, int64_t shift)
{
    if (stream->spans) {
        stream->spans->shift = add_saturating(stream->spans->shift, shift);
        stream->spans->least = add_saturating(stream->spans->least, shift);
    }
    stream->scan.key = add_saturating(stream->scan.key, shift);
    stream->scan.earliest = add_saturating(stream->scan.earliest, shift);
}

void stream_raise_keys(struct stream *stream, int64_t least)
{
    if (stream->spans)
        stream->spans->least = MAX(stream->spans->least, least);
}

void stream_release(struct stream *stream)
{
    if (stream->spans)
        paged_release(&stream->spans->rows);
    free(stream->spans);
    stream->spans = NULL;
    stream->span_count = 0;
}

void stream_pack(struct stream *stream, struct cache_draft *draft, struct buf *out)
{
    paged_pack(stream->spans ? &stream->spans->rows : &PAGED_ARRAY(struct row), draft, out);
    buf_add(out, &stream->scan, sizeof stream->scan);
}

/* The spans that are in memory are checked at once, and the others when they are asked for. */
static bool tail_is_sound(const struct span_table *table)
{
    struct row before = {.span.last_key = INT64_MIN}, row;
    for (size_t i = table->rows.tail_first; i < table->rows.count; i++, before = row) {
        const bool follows = i == 0 || i > table->rows.tail_first;
        if (!paged_get(&table->rows, i, &row) || !is_sound(&row.span, table->limit) ||
            row.span.offset < before.span.offset + before.span.length ||
            row.span.first_key < before.span.last_key || row.through.bytes > table->limit ||
            row.through.records > row.through.bytes ||
            (follows && (row.through.bytes != before.through.bytes + row.span.length ||
                         row.through.records != before.through.records + row.span.count)))
            return false;
    }
    return true;
}

void stream_unpack(struct stream *stream, struct unpacker *in, struct held_file *file,
                   uint64_t size)
{
    struct paged rows = PAGED_ARRAY(struct row);
    paged_unpack(&rows, in, file);
    unpack(in, &stream->scan, sizeof stream->scan);
    in->failed = in->failed || (rows.count && !make_table(stream));
    if (in->failed || rows.count == 0) {
        paged_release(&rows);
        return;
    }
    stream->spans->rows = rows;
    stream->spans->limit = size;
    stream->span_count = rows.count;
    in->failed = !tail_is_sound(stream->spans);
}
