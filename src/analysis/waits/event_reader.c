#include "analysis/waits/event_reader.h"

#include "base/varint.h"

/* A packed event is a byte with its kind and these, the time since the last, and its name. */
enum {
    KIND_BITS = 7,
    IS_CUT = 1 << 3,
    HAS_PEER = 1 << 4, /* then the peer and channel follow */
    LONGEST_EVENT = 1 + 4 * LONGEST_VARINT
};

void event_reader_open(struct event_reader *reader, const struct timeline *timeline, size_t worker)
{
    *reader = (struct event_reader){0};
    cursor_open(&reader->cursor, timeline, worker);
}

void event_reader_close(struct event_reader *reader)
{
    cursor_close(&reader->cursor);
    buf_release(&reader->packed);
}

static int pack(struct event_reader *reader, const struct events *events, struct error *err)
{
    int64_t before = reader->event.time;
    for (const struct event *event = events->items; event < events->items + events->count;
         event++) {
        uint8_t *out = (uint8_t *)buf_room(&reader->packed, LONGEST_EVENT);
        if (!out)
            return FAIL_MEMORY(err);
        const bool has_peer = event->peer || event->channel;
        const int64_t time = MAX(MIN(event->time, LATEST_TIME), before);
        *out++ = (uint8_t)(event->kind | (event->position == CUT_POSITION ? IS_CUT : 0) |
                           (has_peer ? HAS_PEER : 0));
        out = put_varint(put_varint(out, (uint64_t)(time - before)), event->name);
        if (has_peer)
            out = put_varint(put_varint(out, event->peer), event->channel);
        reader->packed.size = (size_t)((char *)out - reader->packed.data);
        before = time;
    }
    return 1;
}

static int refill(struct event_reader *reader, struct cursor_buffers *buffers, struct error *err)
{
    reader->packed.size = reader->used = 0;
    cursor_swap_buffers(&reader->cursor, buffers);
    int status = cursor_next(&reader->cursor, err);
    if (status > 0)
        status = pack(reader, &reader->cursor.batch, err);
    cursor_swap_buffers(&reader->cursor, buffers);
    return status;
}

int event_reader_next(struct event_reader *reader, struct cursor_buffers *buffers,
                      struct error *err)
{
    if (reader->used == reader->packed.size) {
        const int status = refill(reader, buffers, err);
        if (status <= 0)
            return status;
    }
    const uint8_t *const start = (const uint8_t *)reader->packed.data;
    const uint8_t *in = start + reader->used;
    const unsigned head = *in++;
    struct walk_event *next = &reader->event;
    next->kind = head & KIND_BITS;
    next->is_cut = head & IS_CUT;
    next->time += (int64_t)take_varint(&in);
    next->name = (uint32_t)take_varint(&in);
    next->peer = head & HAS_PEER ? (uint32_t)take_varint(&in) : 0;
    next->channel = head & HAS_PEER ? (uint32_t)take_varint(&in) : 0;
    reader->used = (size_t)(in - start);
    return 1;
}
