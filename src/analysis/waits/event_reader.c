#include "analysis/waits/event_reader.h"

#include "base/varint.h"

/* A packed event is a byte with its kind and these, the time since the last, and its name. */
enum {
    KIND_BITS = 7,
    IS_CUT = 1 << 3,
    HAS_PEER = 1 << 4, /* then the peer and channel follow */
    HAS_MORE = 1 << 5, /* then the link, shift, tag, number and flow */
    LONGEST_EVENT = 1 + 9 * LONGEST_VARINT
};

static bool has_more(const struct event *event)
{
    if (event->kind == EVENT_LEAVE)
        return event->channel && !event->detailed && event->bytes;
    return event->kind == EVENT_LINK ||
           (event->kind == EVENT_RECV && (event->flow || event->shift));
}

/* Packs the event as one of this kind and time, and moves `*before` on to that. */
static inline uint8_t *put_event(uint8_t *out, const struct event *event, unsigned kind,
                                 int64_t time, int64_t *before)
{
    const bool has_peer = event->peer || event->channel, more = has_more(event);
    time = MAX(MIN(time, LATEST_TIME), *before);
    *out++ = (uint8_t)(kind | (event->position == CUT_POSITION ? IS_CUT : 0) |
                       (has_peer ? HAS_PEER : 0) | (more ? HAS_MORE : 0));
    out = put_varint(put_varint(out, (uint64_t)(time - *before)), event->name);
    *before = time;
    if (has_peer)
        out = put_varint(put_varint(out, event->peer), event->channel);
    if (!more)
        return out;
    out = put_varint(put_varint(out, event->link), (uint16_t)event->shift);
    out = put_varint(put_varint(out, (uint32_t)event->tag), (uint64_t)event->integer);
    return put_varint(out, event->flow);
}

static uint8_t *put_pause(uint8_t *out, const struct event *link, int64_t *before)
{
    const bool is_over = link->link == LINK_RESUME;
    out = put_event(out, link, EVENT_ENTER, is_over ? *before : link->time, before);
    return put_event(out, link, EVENT_LEAVE,
                     is_over ? link->time : add_saturating(link->time, link->integer), before);
}

static int pack(const struct events *events, int64_t *last_time, struct buf *packed,
                struct error *err)
{
    int64_t before = *last_time;
    for (const struct event *event = events->items; event < events->items + events->count;
         event++) {
        uint8_t *out = (uint8_t *)buf_room(packed, (size_t)2 * LONGEST_EVENT);
        if (!out)
            return FAIL_MEMORY(err);
        if (event->kind == EVENT_LINK && (event->link == LINK_PAUSE || event->link == LINK_RESUME))
            out = put_pause(out, event, &before);
        else
            out = put_event(out, event, event->kind, event->time, &before);
        packed->size = (size_t)((char *)out - packed->data);
    }
    *last_time = before;
    return 0;
}

void event_reader_open(struct event_reader *reader, struct read_ahead *ahead,
                       const struct timeline *timeline, size_t worker)
{
    *reader = (struct event_reader){0};
    feed_open(&reader->feed, ahead, timeline, worker, pack);
}

void event_reader_close(struct event_reader *reader)
{
    feed_close(&reader->feed);
    buf_release(&reader->packed);
}

int event_reader_next(struct event_reader *reader, struct error *err)
{
    if (reader->used == reader->packed.size) {
        const int status = feed_next(&reader->feed, &reader->packed, err);
        if (status <= 0)
            return status;
        reader->used = 0;
    }
    const uint8_t *const start = (const uint8_t *)reader->packed.data;
    const uint8_t *in = start + reader->used;
    const unsigned head = *in++;
    struct walk_event *next = &reader->event;
    const int64_t time = next->time + (int64_t)take_varint(&in);
    *next = (struct walk_event){.time = time, .kind = head & KIND_BITS, .is_cut = head & IS_CUT};
    next->name = (uint32_t)take_varint(&in);
    if (head & HAS_PEER) {
        next->peer = (uint32_t)take_varint(&in);
        next->channel = (uint32_t)take_varint(&in);
    }
    if (head & HAS_MORE) {
        next->link = (enum link_kind)take_varint(&in);
        next->shift = (int16_t)take_varint(&in);
        next->tag = (int32_t)take_varint(&in);
        next->number = (int64_t)take_varint(&in);
        next->flow = take_varint(&in);
    }
    reader->used = (size_t)(in - start);
    return 1;
}
