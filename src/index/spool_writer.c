/* Writes a spool: buffers each stream's records, and appends them to one file a span at a time. */
#include "index/spool_file.h"

#include "index/cache_draft.h"
#include "index/index.h"

#include <assert.h>
#include <stdlib.h>

struct spool_writer {
    struct spool *spool;
    uint64_t place, written, draw;
    struct stream stream;
    struct span open; /* the one that `pending` will become */
    struct buf pending;
    size_t wanted;
    size_t counted; /* how much of its capacity is in the spool's `buffered` */
};

struct spool {
    struct env *env;
    struct cache_draft draft;
    struct held_file *file; /* the draft's */
    atomic_size_t buffered; /* by all writers together */
    pthread_mutex_t lock;   /* guards all below */
    ARRAY(struct spool_writer *) writers;
};

struct spool *spool_new(struct env *env, uint64_t slot, struct error *err)
{
    struct spool *spool = calloc(1, sizeof *spool);
    if (!spool) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    spool->env = env;
    cache_draft_init(&spool->draft, env, slot);
    pthread_mutex_init(&spool->lock, NULL);
    spool->file = cache_draft_file(&spool->draft, err);
    if (spool->file)
        return spool;
    spool_free(spool);
    return NULL;
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    for (size_t i = 0; i < spool->writers.count; i++) {
        stream_release(&spool->writers.items[i]->stream);
        buf_release(&spool->writers.items[i]->pending);
        free(spool->writers.items[i]);
    }
    free(spool->writers.items);
    cache_draft_release(&spool->draft);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}

struct spool_writer *spool_writer(struct spool *spool, uint64_t place, struct error *err)
{
    struct spool_writer *writer = malloc(sizeof *writer);
    pthread_mutex_lock(&spool->lock);
    const bool added = writer && ARRAY_PUSH(&spool->writers, writer);
    pthread_mutex_unlock(&spool->lock);
    if (!added) {
        free(writer);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *writer = (struct spool_writer){
        .spool = spool,
        .place = place,
        .draw = place,
        .stream = {.spool = spool->file->fd, .slot = spool->draft.slot, .scan = EMPTY_SCAN},
        .wanted = span_wanted(spool->env->options, 0)};
    return writer;
}

struct scan *spool_scan(struct spool_writer *writer)
{
    return &writer->stream.scan;
}

static int write_span(struct spool_writer *writer, struct span span, struct str bytes,
                      struct error *err)
{
    if (bytes.size > UINT32_MAX)
        return FAIL(err, EFBIG, "a record is larger than 4 GiB");
    span.length = (uint32_t)bytes.size;

    struct spool *spool = writer->spool;
    span.offset = cache_draft_reserve(&spool->draft, bytes.size);
    if (pool_check(spool->env->cpus, err) < 0 ||
        cache_draft_write(&spool->draft, bytes, span.offset, err) < 0)
        return error_code(err);
    stream_append(&writer->stream, span, bytes.data);
    writer->written += bytes.size;
    return stream_spill(&writer->stream, &spool->draft, err);
}

static int write_pending(struct spool_writer *writer, struct error *err)
{
    if (writer->pending.size == 0)
        return buf_check(&writer->pending, err);
    writer->open.last_key = writer->stream.scan.key;
    const int result = write_span(writer, writer->open, buf_str(&writer->pending), err);
    writer->pending.size = 0;
    writer->wanted = span_wanted(writer->spool->env->options, writer->written);
    return result;
}

int spool_flush(struct spool_writer *writer, struct error *err)
{
    const int result = write_pending(writer, err);
    writer->spool->buffered -= writer->counted;
    writer->counted = 0;
    buf_release(&writer->pending);
    return result;
}

char *spool_room(struct spool_writer *writer, size_t size, struct error *err)
{
    char *room = buf_room(&writer->pending, size);
    if (!room)
        error_set(err, ENOMEM, "out of memory");
    return room;
}

int spool_commit(struct spool_writer *writer, int64_t time, size_t size, struct error *err)
{
    writer->stream.scan.key = MAX(writer->stream.scan.key, time);
    writer->stream.scan.earliest = MIN(writer->stream.scan.earliest, time);
    if (writer->pending.size == 0)
        writer->open = (struct span){.first_key = writer->stream.scan.key};
    writer->pending.size += size;
    /* Each record replaces the sample with a chance of one in the count so far. */
    writer->draw = (writer->draw ^ writer->draw >> 29) * 0xbf58476d1ce4e5b9 + 1;
    if (span_sample(writer->draw, ++writer->open.count) == 0)
        writer->open.sample_key = writer->stream.scan.key;
    if (writer->pending.capacity != writer->counted) {
        /* With very many streams open at once, spans get shorter rather than memory larger. */
        struct spool *spool = writer->spool;
        spool->buffered += writer->pending.capacity - writer->counted;
        writer->counted = writer->pending.capacity;
        if (spool->buffered > spool->env->options->memory / 4 && writer->pending.size >= 1024)
            return spool_flush(writer, err);
    }
    return writer->pending.size >= writer->wanted ? write_pending(writer, err) : 0;
}

int spool_add(struct spool_writer *writer, int64_t time, struct str record, struct error *err)
{
    char *room = spool_room(writer, record.size, err);
    if (!room)
        return error_code(err);
    memcpy(room, record.data, record.size);
    return spool_commit(writer, time, record.size, err);
}

int spool_add_span(struct spool_writer *writer, struct span span, struct str bytes,
                   struct error *err)
{
    if (write_pending(writer, err) < 0)
        return error_code(err);
    assert(span.first_key <= span.last_key);
    writer->stream.scan.key = MAX(writer->stream.scan.key, span.last_key);
    writer->stream.scan.earliest = MIN(writer->stream.scan.earliest, span.first_key);
    return write_span(writer, span, bytes, err);
}

static int compare_places(const void *a, const void *b)
{
    return COMPARE((*(struct spool_writer *const *)a)->place,
                   (*(struct spool_writer *const *)b)->place);
}

static void sort_writers(struct spool *spool)
{
    array_sort(spool->writers.items, spool->writers.count, sizeof *spool->writers.items,
               compare_places);
}

void spool_pack_places(struct spool *spool, struct buf *out)
{
    sort_writers(spool);
    for (size_t i = 0; i < spool->writers.count; i++)
        pack_u64(out, spool->writers.items[i]->place);
}

int spool_finish(struct spool *spool, uint64_t version, const struct buf *metadata,
                 struct streams *streams, struct error *err)
{
    sort_writers(spool);
    streams->items = array_new(spool->writers.count, sizeof *streams->items);
    if (!streams->items || metadata->failed)
        return FAIL_MEMORY(err);
    struct buf record = {0};
    pack_bytes(&record, metadata->data, metadata->size);
    pack_u64(&record, spool->writers.count);
    for (size_t i = 0; i < spool->writers.count; i++) {
        struct spool_writer *writer = spool->writers.items[i];
        if (spool_flush(writer, err) < 0) {
            buf_release(&record);
            return error_code(err);
        }
        assert(i == 0 || writer->place > spool->writers.items[i - 1]->place);
        streams->items[streams->count++] = writer->stream;
        writer->stream = (struct stream){0};
        stream_pack(&streams->items[i], &spool->draft, &record);
    }
    cache_draft_publish(&spool->draft, spool_version(spool->env, version), &record);
    buf_release(&record);
    streams->spools = cache_share(spool->file);
    return 0;
}
