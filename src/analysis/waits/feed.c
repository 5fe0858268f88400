#include "analysis/waits/feed.h"

#include "base/varint.h"

/* A packed event is a byte with its kind and these, the time since the last, and its name. */
enum {
    KIND_BITS = 7,
    IS_CUT = 1 << 3,
    HAS_PEER = 1 << 4, /* then the peer and channel follow */
    LONGEST_STEP = 1 + 4 * LONGEST_VARINT
};

void feed_open(struct feed *feed, const struct timeline *timeline, size_t worker)
{
    *feed = (struct feed){0};
    cursor_open(&feed->cursor, timeline, worker);
}

void feed_close(struct feed *feed)
{
    cursor_close(&feed->cursor);
    buf_release(&feed->packed);
}

static int pack(struct feed *feed, const struct events *events, struct error *err)
{
    int64_t before = feed->step.time;
    for (const struct event *event = events->items; event < events->items + events->count;
         event++) {
        uint8_t *out = (uint8_t *)buf_room(&feed->packed, LONGEST_STEP);
        if (!out)
            return FAIL_MEMORY(err);
        const bool has_peer = event->peer || event->channel;
        const int64_t time = MAX(MIN(event->time, LATEST_TIME), before);
        *out++ = (uint8_t)(event->kind | (event->position == CUT_POSITION ? IS_CUT : 0) |
                           (has_peer ? HAS_PEER : 0));
        out = put_varint(put_varint(out, (uint64_t)(time - before)), event->name);
        if (has_peer)
            out = put_varint(put_varint(out, event->peer), event->channel);
        feed->packed.size = (size_t)((char *)out - feed->packed.data);
        before = time;
    }
    return 1;
}

static int refill(struct feed *feed, struct cursor_room *room, struct error *err)
{
    feed->packed.size = feed->used = 0;
    cursor_swap_room(&feed->cursor, room);
    int status = cursor_next(&feed->cursor, err);
    if (status > 0)
        status = pack(feed, &feed->cursor.batch, err);
    cursor_swap_room(&feed->cursor, room);
    return status;
}

int feed_next(struct feed *feed, struct cursor_room *room, struct error *err)
{
    if (feed->used == feed->packed.size) {
        const int status = refill(feed, room, err);
        if (status <= 0)
            return status;
    }
    const uint8_t *const start = (const uint8_t *)feed->packed.data;
    const uint8_t *in = start + feed->used;
    const unsigned head = *in++;
    struct step *step = &feed->step;
    step->kind = head & KIND_BITS;
    step->is_cut = head & IS_CUT;
    step->time += (int64_t)take_varint(&in);
    step->name = (uint32_t)take_varint(&in);
    step->peer = head & HAS_PEER ? (uint32_t)take_varint(&in) : 0;
    step->channel = head & HAS_PEER ? (uint32_t)take_varint(&in) : 0;
    feed->used = (size_t)(in - start);
    return 1;
}
