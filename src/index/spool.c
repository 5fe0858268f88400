#include "index/spool.h"

#include "base/hash.h"
#include "base/io.h"
#include "index/cache.h"
#include "index/share.h"
#include "index/spool_file.h"

#include <assert.h>
#include <stdlib.h>

/* A spool up to this size is verified when it is loaded. In a larger one, reads find any damage. */
#define VERIFIED_AT_ONCE ((uint64_t)4 << 20)

uint64_t spool_version(const struct env *env, uint64_t version)
{
    return hash_u64(version, env->options->span_size);
}

static bool verify(const struct streams *streams, uint64_t size)
{
    char *body = malloc(size + 1);
    bool intact = body && read_at(streams->spools->fd, body, size, 0) == (ssize_t)size;
    for (size_t i = 0; intact && i < streams->count; i++) {
        const struct stream *stream = &streams->items[i];
        for (size_t j = 0; intact && j < stream->span_count; j++)
            intact = stream_verify(stream, j, body + stream_span(stream, j).offset);
    }
    free(body);
    return intact;
}

bool spool_load(struct streams *streams, struct env *env, uint64_t slot, uint64_t version,
                struct buf *metadata)
{
    struct buf record = {0};
    struct held_file *file = streams->spools =
        cache_load_held(env->cache, slot, spool_version(env, version), &record);
    if (!file)
        return false;
    const uint64_t size = file->body_size;
    struct unpacker in = {.rest = buf_str(&record)};
    buf_str_add(metadata, unpack_bytes(&in));
    const size_t count = unpack_count(&in, sizeof(struct scan));
    streams->items = array_new(count, sizeof *streams->items);
    while (streams->items && streams->count < count && !in.failed) {
        struct stream *stream = &streams->items[streams->count++];
        *stream = (struct stream){.spool = file->fd, .slot = slot};
        stream_unpack(stream, &in, file, size);
    }
    buf_release(&record);
    if (streams->items && !in.failed && !metadata->failed &&
        (size > VERIFIED_AT_ONCE || verify(streams, size)))
        return true;
    streams_release(streams);
    buf_release(metadata);
    return false;
}

int spool_add_stream(struct spool_writer *writer, const struct stream *stream,
                     struct span_reader *reader, struct error *err)
{
    span_reader_aim(reader, stream, stream->span_count);
    for (size_t i = 0; i < stream->span_count; i++) {
        const char *bytes = span_read(reader, i, err);
        if (!bytes ||
            spool_add_span(writer, reader->span, (struct str){bytes, reader->span.length}, err) < 0)
            return error_code(err);
    }
    *spool_scan(writer) = stream->scan;
    return 0;
}

int spool_copy(struct spool *spool, uint64_t place, const struct stream *stream,
               struct span_reader *reader, struct error *err)
{
    struct spool_writer *writer = spool_writer(spool, place, err);
    return writer ? spool_add_stream(writer, stream, reader, err) : error_code(err);
}

static int write_anew(struct streams *streams, struct env *env, const struct spool_recipe *recipe,
                      struct buf *metadata, struct error *err)
{
    const bool sharing = recipe->shared && env->share.members;
    struct spool *spool =
        spool_new(env, sharing ? share_slot(env, recipe->slot) : recipe->slot, err);
    int result = spool ? recipe->write(recipe->arg, spool, metadata, err) : error_code(err);
    assert(!recipe->shared || metadata->size == 0);
    if (result == 0)
        result = sharing ? share_leave_spool(env, recipe->slot, recipe->version, spool, err)
                         : spool_finish(spool, recipe->version, metadata, streams, err);
    spool_free(spool);
    return result;
}

int spool_get(struct streams *streams, struct env *env, const struct spool_recipe *recipe,
              struct error *err)
{
    struct buf metadata = {0};
    int result = 0;
    if (!spool_load(streams, env, recipe->slot, recipe->version, &metadata) ||
        (recipe->fits && !recipe->fits(recipe->arg, streams))) {
        streams_release(streams);
        buf_release(&metadata);
        result = write_anew(streams, env, recipe, &metadata, err);
    }
    struct unpacker in = {buf_str(&metadata)};
    if (result == 0 && recipe->read)
        recipe->read(recipe->arg, streams, &in);
    buf_release(&metadata);
    if (!in.failed)
        return result;
    /* `read` has left its work half done, so the spool cannot be written anew in this call. */
    cache_remove(env->cache, recipe->slot);
    return FAIL(err, ENOMEM, "out of memory, or a file in the cache was wrong; try again");
}
