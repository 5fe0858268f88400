#include "analysis/waits/critical_path.h"

#include "analysis/waits/path_log.h"
#include "base/map.h"
#include "base/number.h"
#include "base/varint.h"

#include <assert.h>
#include <stdlib.h>

/*
 * A link is a series of numbers, and then one byte with their size, since it is found by its end:
 * the distance back to the link before, the worker, start, length, and each name + 1 with its time.
 */
enum {
    LONGEST_LINK = 4 * LONGEST_VARINT + MOST_PENDING_NAMES * (5 + LONGEST_VARINT) + 1,
    WINDOW_SIZE = 64 << 10
};
_Static_assert(LONGEST_LINK <= UINT8_MAX, "a link's size must fit its last byte");

int path_log_append(struct scratch *path_log, uint64_t *link, size_t worker,
                    struct pending_work *pending, struct error *err)
{
    assert(pending->count && *link <= scratch_size(path_log));
    uint8_t bytes[LONGEST_LINK];
    uint8_t *out = put_varint(bytes, scratch_size(path_log) - *link);
    out = put_varint(out, worker);
    out = put_varint(out, (uint64_t)pending->start);
    out = put_varint(out, (uint64_t)(pending->end - pending->start));
    for (unsigned i = 0; i < pending->count; i++)
        out = put_varint(put_varint(out, (uint32_t)(pending->names[i] + 1)),
                         (uint64_t)pending->ns[i]);
    *out = (uint8_t)(out - bytes);
    pending->count = 0;
    if (scratch_add(path_log, bytes, (size_t)(out + 1 - bytes), err) < 0)
        return error_code(err);
    *link = scratch_size(path_log);
    return 0;
}

struct sweep {
    const struct scratch *path_log;
    struct critical_path *path;
    uint8_t *window;
    uint64_t window_start;
    struct map times;            /* from name << 32 | worker */
    struct path_segment segment; /* it grows backwards; its end is 0 before the first */
};

static int end_segment(struct sweep *sweep, struct error *err)
{
    if (!sweep->segment.end)
        return 0;
    sweep->path->segment_count++;
    return scratch_add(sweep->path->segments, &sweep->segment, sizeof sweep->segment, err);
}

/* Takes in the link that ends at `*link`, and steps to the one before. */
static int read_link(struct sweep *sweep, uint64_t *link, struct error *err)
{
    if (*link - MIN(*link, LONGEST_LINK) < sweep->window_start) {
        const size_t size = MIN(*link, WINDOW_SIZE);
        sweep->window_start = *link - size;
        if (scratch_read(sweep->path_log, sweep->window, size, sweep->window_start, err) < 0)
            return error_code(err);
    }
    const uint8_t *const end = sweep->window + (*link - sweep->window_start) - 1;
    const uint8_t *in = end - *end;
    *link -= *end + 1u + take_varint(&in);
    const uint64_t worker = take_varint(&in);
    const int64_t start = (int64_t)take_varint(&in);
    const int64_t length = (int64_t)take_varint(&in);

    if (!sweep->segment.end || sweep->segment.worker != worker) {
        if (end_segment(sweep, err) < 0)
            return error_code(err);
        sweep->segment = (struct path_segment){.end = start + length, .worker = worker};
    }
    sweep->segment.start = start;
    while (in < end) {
        uint64_t *time = map_put(&sweep->times, (take_varint(&in) - 1) << 32 | worker);
        if (!time)
            return FAIL_MEMORY(err);
        *time += take_varint(&in);
    }
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct critical_function *a = left, *b = right;
    if (a->ns != b->ns)
        return COMPARE(b->ns, a->ns);
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->worker, b->worker);
}

static int by_name(const void *left, const void *right)
{
    const struct critical_function *a = left, *b = right;
    return a->name != b->name ? COMPARE(a->name, b->name) : by_time(a, b);
}

/* From a row for each function and worker, to one for each function and a total for each worker. */
static int sum_up(const struct map *times, struct critical_path *path, struct error *err)
{
    if (!ARRAY_RESERVE(&path->functions, times->count))
        return FAIL_MEMORY(err);
    struct critical_function *rows = path->functions.items;
    size_t count = 0;
    for (size_t i = 0; i < times->capacity; i++) {
        const struct map_slot *slot = &times->slots[i];
        if (!slot->used)
            continue;
        rows[count++] = (struct critical_function){(uint32_t)(slot->key >> 32), (uint32_t)slot->key,
                                                   (int64_t)slot->value};
        path->by_worker[(uint32_t)slot->key] += (int64_t)slot->value;
    }

    array_sort(rows, count, sizeof *rows, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && rows[kept - 1].name == rows[i].name)
            rows[kept - 1].ns = add_saturating(rows[kept - 1].ns, rows[i].ns);
        else
            rows[kept++] = rows[i];
    }
    array_sort(rows, kept, sizeof *rows, by_time);
    path->functions.count = kept;
    return 0;
}

/* Keeps the longest segment of each of MOST_DRAWN_SEGMENTS equal parts of the path. */
static int choose_drawn(struct critical_path *path, struct error *err)
{
    const uint64_t count = path->segment_count, parts = MIN(count, MOST_DRAWN_SEGMENTS);
    if (!ARRAY_RESERVE(&path->drawn, parts))
        return FAIL_MEMORY(err);
    struct path_segment segments[1024];
    for (uint64_t i = 0; i < count; i++) {
        const size_t at = i % COUNT_OF(segments);
        if (at == 0 &&
            critical_path_read(path, i, MIN(count - i, COUNT_OF(segments)), segments, err) < 0)
            return error_code(err);
        const size_t part = i * parts / count;
        struct path_segment *best = &path->drawn.items[part];
        if (part == path->drawn.count ||
            segments[at].end - segments[at].start > best->end - best->start)
            *best = segments[at];
        path->drawn.count = part + 1;
    }
    return 0;
}

int critical_path_find(struct critical_path *path, const struct scratch *path_log, uint64_t link,
                       size_t worker_count, struct error *err)
{
    assert(!path->segments && link <= scratch_size(path_log));
    struct sweep sweep = {.path_log = path_log, .path = path, .window_start = UINT64_MAX};
    sweep.window = malloc(WINDOW_SIZE);
    path->segments = calloc(1, sizeof *path->segments);
    path->by_worker = array_new(worker_count, sizeof *path->by_worker);
    path->worker_count = worker_count;
    int status = sweep.window && path->by_worker && path->segments ? 0 : FAIL_MEMORY(err);
    while (status == 0 && link)
        status = read_link(&sweep, &link, err);
    if (status == 0)
        status = end_segment(&sweep, err);
    if (status == 0)
        status = sum_up(&sweep.times, path, err);
    if (status == 0)
        status = choose_drawn(path, err);
    free(sweep.window);
    map_release(&sweep.times);
    return status;
}

/* The sweep has stored them last first. */
int critical_path_read(const struct critical_path *path, uint64_t first, size_t count,
                       struct path_segment *segments, struct error *err)
{
    assert(first + count <= path->segment_count);
    if (count && scratch_read(path->segments, segments, count * sizeof *segments,
                              (path->segment_count - first - count) * sizeof *segments, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < count / 2; i++) {
        const struct path_segment swapped = segments[i];
        segments[i] = segments[count - 1 - i];
        segments[count - 1 - i] = swapped;
    }
    return 0;
}

size_t critical_path_cost(const struct critical_path *path)
{
    return (path->segments ? scratch_cost(path->segments) : 0) +
           path->worker_count * sizeof *path->by_worker +
           path->functions.capacity * sizeof *path->functions.items +
           path->drawn.capacity * sizeof *path->drawn.items;
}

void critical_path_release(struct critical_path *path)
{
    if (path->segments)
        scratch_release(path->segments);
    free(path->segments);
    free(path->by_worker);
    free(path->functions.items);
    free(path->drawn.items);
    *path = (struct critical_path){0};
}
