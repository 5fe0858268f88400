#include "index/sorter.h"

#include "base/io.h"
#include "index/cache.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    WRITE_SIZE = 256 << 10,
    LEAST_READ = 4 << 10,
    MOST_READ = 256 << 10,
    SHORT_RUN = 8, /* records that are sorted by insertion */
    PREFETCH = 8   /* how many records ahead of the one in use */
};

/* In memory, and in front of each record on disk. */
struct handle {
    struct sort_key key;
    uint32_t offset, size; /* in `bytes` */
};

/* A sorted part of the file, and the record of it that is next. */
struct spill {
    uint64_t offset, end; /* what is still unread */
    struct buf window;
    size_t used;
    struct sorted head;
};

struct sorter {
    struct env *env;
    size_t budget;
    ARRAY(struct handle) handles;
    struct buf bytes;
    size_t served; /* records handed out */

    struct temp_file temp; /* its descriptor is -1 until the first spill */
    uint64_t written;
    ARRAY(struct spill) spills; /* once finished, a heap by `head` of those not used up */
    size_t read_size;
};

static inline bool before(const struct sort_key *a, const struct sort_key *b)
{
    if (a->group != b->group)
        return a->group < b->group;
    if (a->time != b->time)
        return a->time < b->time;
    return a->tie != b->tie ? a->tie < b->tie : a->serial < b->serial;
}

static void insertion_sort(struct handle *handles, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct handle moved = handles[i];
        size_t at = i;
        for (; at && before(&moved.key, &handles[at - 1].key); at--)
            handles[at] = handles[at - 1];
        handles[at] = moved;
    }
}

/* Inputs are mostly in order already, so only the part where the halves overlap is moved. */
static void merge_sort(struct handle *handles, size_t count, struct handle *spare)
{
    if (count <= SHORT_RUN) {
        insertion_sort(handles, count);
        return;
    }
    struct handle *right = handles + count / 2, *const end = handles + count;
    merge_sort(handles, count / 2, spare);
    merge_sort(right, count - count / 2, spare);
    struct handle *to = right;
    while (to > handles && before(&right->key, &to[-1].key))
        to--;
    const struct handle *left = spare, *const left_end = spare + (right - to);
    memcpy(spare, to, (size_t)(right - to) * sizeof *spare);
    while (left < left_end)
        *to++ = right < end && before(&right->key, &left->key) ? *right++ : *left++;
}

static int sort_handles(struct sorter *sorter, struct error *err)
{
    struct handle *spare = malloc((sorter->handles.count / 2 + 1) * sizeof *spare);
    if (!spare)
        return FAIL_MEMORY(err);
    merge_sort(sorter->handles.items, sorter->handles.count, spare);
    free(spare);
    return 0;
}

static struct sorted record_at(const struct sorter *sorter, size_t index)
{
    const struct handle *handle = &sorter->handles.items[index];
    if (index + PREFETCH < sorter->handles.count)
        __builtin_prefetch(sorter->bytes.data + handle[PREFETCH].offset);
    return (struct sorted){handle->key, {sorter->bytes.data + handle->offset, handle->size}};
}

static int write_out(struct sorter *sorter, struct buf *chunk, struct error *err)
{
    if (chunk->failed)
        return FAIL_MEMORY(err);
    while (write_at(sorter->temp.fd, chunk->data, chunk->size, sorter->written) < 0) {
        if (!sorter->temp.name[0])
            return FAIL_ERRNO(err, "cannot write a temporary file to sort in");
        if (cache_move_to_tmpdir(sorter->env->cache, &sorter->temp, sorter->written, err) < 0)
            return error_code(err);
    }
    sorter->written += chunk->size;
    chunk->size = 0;
    return 0;
}

static int spill(struct sorter *sorter, struct error *err)
{
    if (sort_handles(sorter, err) < 0 ||
        (sorter->temp.fd < 0 && cache_create_temp(sorter->env->cache, &sorter->temp, err) < 0))
        return error_code(err);
    const uint64_t start = sorter->written;
    struct buf chunk = {0};
    int result = 0;
    for (size_t i = 0; i < sorter->handles.count && result == 0; i++) {
        buf_add(&chunk, &sorter->handles.items[i], sizeof(struct handle));
        buf_str_add(&chunk, record_at(sorter, i).bytes);
        if (chunk.size >= WRITE_SIZE || i + 1 == sorter->handles.count)
            result = write_out(sorter, &chunk, err);
    }
    buf_release(&chunk);
    sorter->handles.count = sorter->bytes.size = 0;
    if (result == 0 && !ARRAY_PUSH(&sorter->spills, (struct spill){start, sorter->written}))
        return FAIL_MEMORY(err);
    return result;
}

struct sorter *sorter_new(struct env *env, size_t budget, struct error *err)
{
    struct sorter *sorter = malloc(sizeof *sorter);
    if (sorter)
        *sorter = (struct sorter){.env = env, .budget = MIN(budget, INT32_MAX), .temp.fd = -1};
    else
        error_set(err, ENOMEM, "out of memory");
    return sorter;
}

char *sorter_add(struct sorter *sorter, const struct sort_key *key, size_t size, struct error *err)
{
    /* Sorting takes half as many handles again. */
    const size_t held = sorter->bytes.size + sorter->handles.count * sizeof(struct handle) * 3 / 2;
    if (held && held + size > sorter->budget && spill(sorter, err) < 0)
        return NULL;
    char *room = buf_room(&sorter->bytes, size);
    const struct handle handle = {*key, (uint32_t)sorter->bytes.size, (uint32_t)size};
    if (!room || !ARRAY_PUSH(&sorter->handles, handle)) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    sorter->bytes.size += size;
    return room;
}

/* The next `size` bytes of a spill, or NULL. */
static const char *take(const struct sorter *sorter, struct spill *from, size_t size,
                        struct error *err)
{
    struct buf *window = &from->window;
    if (window->size - from->used < size) {
        window->size -= from->used;
        if (window->size)
            memmove(window->data, window->data + from->used, window->size);
        from->used = 0;
        const size_t more =
            (size_t)MIN(MAX(size, sorter->read_size) - window->size, from->end - from->offset);
        char *room = buf_room(window, more);
        if (!room) {
            error_set(err, ENOMEM, "out of memory");
            return NULL;
        }
        const ssize_t got = read_at(sorter->temp.fd, room, more, from->offset);
        if (got != (ssize_t)more || window->size + more < size) {
            error_set_errno(err, got < 0 ? errno : EIO, "cannot read back a temporary file");
            return NULL;
        }
        window->size += more;
        from->offset += more;
    }
    from->used += size;
    return window->data + from->used - size;
}

static int read_head(const struct sorter *sorter, struct spill *from, struct error *err)
{
    struct handle handle;
    const char *bytes = take(sorter, from, sizeof handle, err);
    if (!bytes)
        return error_code(err);
    memcpy(&handle, bytes, sizeof handle);
    from->head = (struct sorted){handle.key, {take(sorter, from, handle.size, err), handle.size}};
    return from->head.bytes.data ? 0 : error_code(err);
}

static void sift_down(struct spill *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && before(&heap[child + 1].head.key, &heap[child].head.key);
        if (!before(&heap[child].head.key, &heap[at].head.key))
            break;
        const struct spill parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

int sorter_finish(struct sorter *sorter, struct error *err)
{
    if (sorter->spills.count == 0)
        return sort_handles(sorter, err);
    if (spill(sorter, err) < 0)
        return error_code(err);
    buf_release(&sorter->bytes);
    free(sorter->handles.items);
    memset(&sorter->handles, 0, sizeof sorter->handles);

    sorter->read_size = MIN(MAX(sorter->budget / 2 / sorter->spills.count, LEAST_READ), MOST_READ);
    for (size_t i = sorter->spills.count; i-- > 0;) {
        if (read_head(sorter, &sorter->spills.items[i], err) < 0)
            return error_code(err);
        sift_down(sorter->spills.items, sorter->spills.count, i);
    }
    return 0;
}

/* Moves past the record that was handed out last. */
static int advance(struct sorter *sorter, struct error *err)
{
    struct spill *top = sorter->spills.items;
    if (top->offset == top->end && top->used == top->window.size) {
        buf_release(&top->window);
        *top = top[--sorter->spills.count];
    } else if (read_head(sorter, top, err) < 0) {
        return error_code(err);
    }
    sift_down(top, sorter->spills.count, 0);
    return 0;
}

int sorter_next(struct sorter *sorter, struct sorted *out, struct error *err)
{
    if (sorter->spills.count && sorter->served && advance(sorter, err) < 0)
        return error_code(err);
    if (sorter->spills.count)
        *out = sorter->spills.items[0].head;
    else if (sorter->served < sorter->handles.count)
        *out = record_at(sorter, sorter->served);
    else
        return 0;
    sorter->served++;
    return 1;
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    if (sorter->temp.fd >= 0) {
        cache_discard(sorter->env->cache, &sorter->temp);
        close(sorter->temp.fd);
    }
    for (size_t i = 0; i < sorter->spills.count; i++)
        buf_release(&sorter->spills.items[i].window);
    free(sorter->spills.items);
    free(sorter->handles.items);
    buf_release(&sorter->bytes);
    free(sorter);
}
