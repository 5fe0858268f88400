/* A record is a delay, its parts, and its size. All are multiples of 8 bytes, and stay aligned. */
#include "analysis/causes/delay_log.h"

#include "base/array.h"

enum {
    WINDOW_SIZE = 64 << 10
};

static uint64_t record_size(const struct delay *delay)
{
    return sizeof *delay + delay->part_count * sizeof(struct delay_part) + sizeof(uint64_t);
}

int delay_log_add(struct scratch *log, const struct delay *delay, const struct delay_part *parts,
                  struct error *err)
{
    const uint64_t size = record_size(delay);
    if (scratch_add(log, delay, sizeof *delay, err) < 0 ||
        (delay->part_count && scratch_add(log, parts, delay->part_count * sizeof *parts, err) < 0))
        return error_code(err);
    return scratch_add(log, &size, sizeof size, err);
}

struct window {
    const struct scratch *log;
    bool backwards;
    struct buf bytes;
    uint64_t start, end;
};

/* The `size` bytes at `offset`, or NULL. */
static const void *view(struct window *window, uint64_t offset, uint64_t size, struct error *err)
{
    if (offset < window->start || offset + size > window->end) {
        window->start = offset - (window->backwards ? MIN(offset, WINDOW_SIZE) : 0);
        window->end =
            MIN(offset + size + (window->backwards ? 0 : WINDOW_SIZE), scratch_size(window->log));
        char *room = buf_room(&window->bytes, window->end - window->start);
        if (!room) {
            error_set(err, ENOMEM, "out of memory");
            return NULL;
        }
        if (scratch_read(window->log, room, window->end - window->start, window->start, err) < 0)
            return NULL;
    }
    return window->bytes.data + (offset - window->start);
}

static int visit_record(struct window *window, uint64_t offset, uint64_t size, delay_visitor *visit,
                        void *arg, struct error *err)
{
    const struct delay *delay = view(window, offset, size, err);
    return delay ? visit(arg, delay, (const void *)(delay + 1), err) : error_code(err);
}

int delay_log_forwards(const struct scratch *log, delay_visitor *visit, void *arg,
                       struct error *err)
{
    struct window window = {log};
    int status = 0;
    for (uint64_t at = 0, size; status == 0 && at < scratch_size(log); at += size) {
        const struct delay *delay = view(&window, at, sizeof *delay, err);
        size = delay ? record_size(delay) : 0;
        status = delay ? visit_record(&window, at, size, visit, arg, err) : error_code(err);
    }
    buf_release(&window.bytes);
    return status;
}

int delay_log_backwards(const struct scratch *log, delay_visitor *visit, void *arg,
                        struct error *err)
{
    struct window window = {log, true};
    int status = 0;
    for (uint64_t at = scratch_size(log), size; status == 0 && at; at -= size) {
        const uint64_t *last = view(&window, at - sizeof *last, sizeof *last, err);
        size = last ? *last : 0;
        status = last ? visit_record(&window, at - size, size, visit, arg, err) : error_code(err);
    }
    buf_release(&window.bytes);
    return status;
}
