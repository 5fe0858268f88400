#include "model/event_codec.h"

#include "model/detail.h"

#include <assert.h>

enum part {
    HAS_NUMBER = 1 << 0,
    HAS_ENVELOPE = 1 << 1,
    HAS_FLOW = 1 << 2,
    HAS_DETAIL = 1 << 3,
    HAS_LINK = 1 << 4
};

struct __attribute__((packed)) head {
    int64_t time;
    uint32_t name;
    uint8_t kind : 4, value_type : 2, flow_phase : 2;
    uint8_t parts;
};

struct envelope {
    uint32_t peer;
    int32_t tag;
    uint32_t channel;
};

struct __attribute__((packed)) link {
    int16_t shift;
    enum link_kind kind;
};

static bool is_sound(const struct event *event)
{
    const bool has_number = event->kind == EVENT_SEND || event->kind == EVENT_RECV ||
                            event->kind == EVENT_VALUE || event->kind == EVENT_LINK ||
                            event->value_type != VALUE_NONE;
    return event->kind <= EVENT_LINK && event->link <= LINK_TASK_COMPLETE &&
           event->value_type <= VALUE_REAL && event->flow_phase <= FLOW_END &&
           (event->kind != EVENT_FLOW || event->flow_phase != FLOW_NONE) &&
           !(event->detailed && has_number);
}

size_t event_encoded_bound(const struct event *event)
{
    return sizeof(struct head) + sizeof(struct envelope) + sizeof(struct link) +
           sizeof event->flow +
           (event->detailed ? detail_size(detail_at(event->detail)) : sizeof event->integer);
}

size_t event_encode(const struct event *event, char *room)
{
    assert(is_sound(event));
    struct head head = {event->time, event->name, event->kind & 15U, event->value_type & 3U,
                        event->flow_phase & 3U};
    char *out = room + sizeof head;
    if (!event->detailed && event->integer) {
        head.parts |= HAS_NUMBER;
        out = mempcpy(out, &event->integer, sizeof event->integer);
    }
    if (event->peer || event->tag || event->channel) {
        const struct envelope envelope = {event->peer, event->tag, event->channel};
        head.parts |= HAS_ENVELOPE;
        out = mempcpy(out, &envelope, sizeof envelope);
    }
    if (event->shift || event->link) {
        const struct link link = {event->shift, event->link};
        head.parts |= HAS_LINK;
        out = mempcpy(out, &link, sizeof link);
    }
    if (event->flow) {
        head.parts |= HAS_FLOW;
        out = mempcpy(out, &event->flow, sizeof event->flow);
    }
    if (event->detailed) {
        head.parts |= HAS_DETAIL;
        out = mempcpy(out, event->detail, detail_size(detail_at(event->detail)));
    }
    memcpy(room, &head, sizeof head);
    return (size_t)(out - room);
}

/* Inline and without a sticky failure, unlike unpack, since this runs for each event of a merge. */
static inline bool take(struct str *bytes, void *out, size_t size)
{
    if (bytes->size < size)
        return false;
    memcpy(out, bytes->data, size);
    *bytes = str_from(*bytes, size);
    return true;
}

static bool take_detail(struct str *bytes, struct event *event)
{
    if (bytes->size < detail_size(NO_DETAIL) || bytes->size < detail_size(detail_at(bytes->data)))
        return false;
    event->detailed = true;
    event->detail = bytes->data;
    *bytes = str_from(*bytes, detail_size(detail_at(bytes->data)));
    return true;
}

bool event_decode(struct str *bytes, struct event *event)
{
    struct str rest = *bytes;
    struct head head;
    struct envelope envelope = {0};
    struct link link = {0};
    if (!take(&rest, &head, sizeof head))
        return false;
    *event = (struct event){.time = head.time,
                            .name = head.name,
                            .kind = head.kind,
                            .value_type = head.value_type,
                            .flow_phase = head.flow_phase};
    if ((head.parts & HAS_NUMBER && !take(&rest, &event->integer, sizeof event->integer)) ||
        (head.parts & HAS_ENVELOPE && !take(&rest, &envelope, sizeof envelope)) ||
        (head.parts & HAS_LINK && !take(&rest, &link, sizeof link)) ||
        (head.parts & HAS_FLOW && !take(&rest, &event->flow, sizeof event->flow)) ||
        (head.parts & HAS_DETAIL && !take_detail(&rest, event)))
        return false;
    event->peer = envelope.peer;
    event->tag = envelope.tag;
    event->channel = envelope.channel;
    event->shift = link.shift;
    event->link = link.kind;
    *bytes = rest;
    return is_sound(event);
}
