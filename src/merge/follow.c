#include "merge/follow.h"

#include "base/hash.h"
#include "base/io.h"

#include <stdlib.h>
#include <unistd.h>

/*
 * A batch that stays a merge keeps a whole version alive, and is lost once an input of that is
 * replaced. So batches are written out to a scratch file, unless that would keep a caller waiting.
 */
#define LARGEST_WRITTEN_BATCH ((uint64_t)64 << 20)
/* A mere listing asks for the first, and should not read thousands of files. */
#define LARGEST_WRITTEN_FIRST ((uint64_t)4 << 20)
#define MOST_STREAMS_WRITTEN_FIRST 64

/* How far a stream has been shown, and how to know it again. */
struct progress {
    uint64_t name, head;
    uint64_t end;         /* a count of bytes, since a spool's offsets differ between versions */
    size_t settled_spans; /* all but the last, which may still grow */
    uint64_t settled_hash;
};

struct part {
    uint64_t start, size;
    struct content *content; /* NULL if it is in the scratch file, at `start` */
};

struct follow {
    const struct follower *follower;
    pthread_mutex_t advancing; /* held while a batch is made; guards these: */
    struct batch batch;
    int64_t changed; /* the newest ctime in the last version seen */
    ARRAY(struct progress) shown, staged;
    struct map by_name; /* an index + 1 into `shown` */

    pthread_mutex_t lock; /* guards all below, which only the one advancing changes */
    int scratch;
    ARRAY(struct part) parts;
    uint64_t size, version;
    bool begun;
};

struct follow *follow_new(const struct follower *follower)
{
    struct follow *follow = malloc(sizeof *follow);
    if (!follow)
        return NULL;
    *follow = (struct follow){
        .follower = follower, .batch = {.first = true, .follow = follow}, .scratch = -1};
    pthread_mutex_init(&follow->advancing, NULL);
    pthread_mutex_init(&follow->lock, NULL);
    return follow;
}

void follow_free(struct follow *follow)
{
    if (!follow)
        return;
    for (size_t i = 0; i < follow->parts.count; i++)
        content_close(follow->parts.items[i].content);
    if (follow->scratch >= 0)
        close(follow->scratch);
    free(follow->parts.items);
    free(follow->shown.items);
    free(follow->staged.items);
    map_release(&follow->by_name);
    pthread_mutex_destroy(&follow->advancing);
    pthread_mutex_destroy(&follow->lock);
    free(follow);
}

static uint64_t hash_of_first(const struct stream *stream, size_t spans)
{
    return spans ? stream_span(stream, spans - 1).hash : 0;
}

static bool continues(const struct progress *shown, const struct followed *followed, uint64_t end)
{
    return followed->end_span > shown->settled_spans && followed->head == shown->head &&
           (followed->may_shrink || end >= shown->end) &&
           hash_of_first(followed->stream, shown->settled_spans) == shown->settled_hash;
}

static struct resume_point point_after(const struct followed *followed, uint64_t bytes)
{
    struct resume_point point = {0, bytes};
    for (; point.span < followed->end_span; point.span++) {
        const uint32_t length = stream_span(followed->stream, point.span).length;
        if (point.skipped < length)
            break;
        point.skipped -= length;
    }
    return point;
}

int batch_seek(struct batch *batch, const struct followed *followed, struct resume_point *from,
               struct error *err)
{
    struct follow *follow = batch->follow;
    const struct stream *stream = followed->stream;
    *from = (struct resume_point){0};
    if (followed->end_span == 0) /* perhaps only unreadable for now */
        return 0;
    const size_t settled = followed->end_span - 1;
    struct progress now = {hash_text(0, followed->name), followed->head,
                           stream_bytes(stream, 0, followed->end_span), settled,
                           hash_of_first(stream, settled)};
    const uint64_t *index = map_put(&follow->by_name, now.name);
    const struct progress *before = index && *index ? &follow->shown.items[*index - 1] : NULL;
    const uint64_t shown = before && continues(before, followed, now.end) ? before->end : 0;
    *from = point_after(followed, shown);
    now.end = MAX(now.end, shown);
    return index && ARRAY_PUSH(&follow->staged, now) ? stream_check(stream, err) : FAIL_MEMORY(err);
}

/* Returns 1 if the content is now in the scratch file, and 0 if there was no room. */
static int write_out(struct follow *follow, const struct part *part, struct error *err)
{
    if (follow->scratch < 0) {
        const int fd = open_unlinked();
        pthread_mutex_lock(&follow->lock);
        follow->scratch = fd;
        pthread_mutex_unlock(&follow->lock);
    }
    for (uint64_t done = 0; done < part->size;) {
        struct chunk chunk;
        if (part->content->ops->chunk(part->content, done, &chunk, err) < 0)
            return error_code(err);
        const int result =
            write_at(follow->scratch, chunk.bytes.data, chunk.bytes.size, part->start + done);
        memo_put(chunk.pin);
        if (result < 0 || chunk.bytes.size == 0)
            return 0;
        done += chunk.bytes.size;
    }
    return 1;
}

static int append_part(struct follow *follow, struct part part, struct error *err)
{
    pthread_mutex_lock(&follow->lock);
    struct part *last = follow->parts.count ? &follow->parts.items[follow->parts.count - 1] : NULL;
    const bool joins = last && !last->content && !part.content;
    if (joins)
        last->size += part.size;
    const bool added = joins || part.size == 0 || ARRAY_PUSH(&follow->parts, part);
    follow->size += added ? part.size : 0;
    pthread_mutex_unlock(&follow->lock);
    return added ? 0 : FAIL_MEMORY(err);
}

static uint64_t largest_written(const struct follow *follow)
{
    if (!follow->batch.first)
        return LARGEST_WRITTEN_BATCH;
    return follow->staged.count <= MOST_STREAMS_WRITTEN_FIRST ? LARGEST_WRITTEN_FIRST : 0;
}

static int add_batch(struct follow *follow, const struct scope *scope, struct error *err)
{
    struct batch batch = follow->batch;
    follow->staged.count = 0;
    struct part part = {follow->size, 0, follow->follower->open(scope, &batch, err)};
    int result =
        part.content ? part.content->ops->size(part.content, &part.size, err) : error_code(err);
    if (result == 0 && !ARRAY_RESERVE(&follow->shown, follow->staged.count))
        result = FAIL_MEMORY(err);
    if (result == 0 && part.size <= largest_written(follow))
        result = part.size ? write_out(follow, &part, err) : 1;
    if (result > 0) {
        content_close(part.content);
        part.content = NULL;
    }
    if (result < 0 || append_part(follow, part, err) < 0) {
        content_close(part.content);
        return error_code(err);
    }
    for (size_t i = 0; i < follow->staged.count; i++) {
        uint64_t *index = map_find(&follow->by_name, follow->staged.items[i].name);
        if (!*index)
            *index = ++follow->shown.count;
        follow->shown.items[*index - 1] = follow->staged.items[i];
    }
    follow->batch = batch;
    follow->batch.first = false;
    return 0;
}

bool follow_peek(struct follow *follow, const struct scope *scope, uint64_t *size)
{
    pthread_mutex_lock(&follow->lock);
    const bool seen = follow->begun && follow->version == scope->run->version;
    *size = follow->size;
    pthread_mutex_unlock(&follow->lock);
    return seen;
}

int follow_advance(struct follow *follow, const struct scope *scope, uint64_t *size,
                   struct error *err)
{
    int result = 0;
    pthread_mutex_lock(&follow->advancing);
    /* A request that waited here with an older version must not take it for a rewritten one. */
    if (!follow_peek(follow, scope, size) && scope->run->changed >= follow->changed) {
        result = add_batch(follow, scope, err);
        pthread_mutex_lock(&follow->lock);
        if (result == 0) {
            follow->begun = true;
            follow->version = scope->run->version;
            follow->changed = scope->run->changed;
        }
        *size = follow->size;
        pthread_mutex_unlock(&follow->lock);
    }
    /* An input that changed under us has a next version, which will bring these records too. */
    if (result == -ESTALE && !follow->batch.first)
        result = 0;
    pthread_mutex_unlock(&follow->advancing);
    return result;
}

static ssize_t read_part(const struct part *part, int scratch, char *bytes, size_t size,
                         uint64_t offset, struct error *err)
{
    size = (size_t)MIN(size, part->start + part->size - offset);
    if (!part->content)
        return read_at(scratch, bytes, size, offset) == (ssize_t)size
                   ? (ssize_t)size
                   : FAIL(err, EIO, "cannot read a scratch file in $TMPDIR");
    struct chunk chunk;
    if (part->content->ops->chunk(part->content, offset - part->start, &chunk, err) < 0)
        return error_code(err);
    size = MIN(size, chunk.bytes.size);
    memcpy(bytes, chunk.bytes.data, size);
    memo_put(chunk.pin);
    return (ssize_t)size;
}

ssize_t follow_read(struct follow *follow, void *bytes, size_t size, uint64_t offset,
                    struct error *err)
{
    size_t done = 0;
    while (done < size) {
        struct part part = {0};
        pthread_mutex_lock(&follow->lock);
        for (size_t i = 0; i < follow->parts.count && follow->parts.items[i].start <= offset + done;
             i++)
            part = follow->parts.items[i];
        const int scratch = follow->scratch;
        pthread_mutex_unlock(&follow->lock);
        if (offset + done >= part.start + part.size)
            break;
        const ssize_t got =
            read_part(&part, scratch, (char *)bytes + done, size - done, offset + done, err);
        if (got <= 0)
            return got < 0 ? got : (ssize_t)done;
        done += (size_t)got;
    }
    return (ssize_t)done;
}
