#include "formats/chrome/record.h"

/* Then a number, for a value or a flow; then a detail, for all but a leave or a value. */
struct __attribute__((packed)) record_head {
    int64_t time;
    uint32_t name;
    uint8_t kind, flow_phase;
};

static bool has_detail(uint8_t kind)
{
    return kind != EVENT_LEAVE && kind != EVENT_VALUE;
}

void record_encode(const struct event *event, struct event_detail detail, struct buf *out)
{
    const struct record_head head = {event->time, event->name, event->kind, event->flow_phase};
    out->size = 0;
    char *at = buf_room(out, sizeof head + sizeof event->flow + detail_size(detail));
    if (!at)
        return;
    at = mempcpy(at, &head, sizeof head);
    if (event->kind == EVENT_VALUE)
        at = mempcpy(at, &event->real, sizeof event->real);
    else if (event->kind == EVENT_FLOW)
        at = mempcpy(at, &event->flow, sizeof event->flow);
    if (has_detail(event->kind))
        at = detail_put(at, detail);
    out->size = (size_t)(at - out->data);
}

const char *record_decode(const char *record, struct event *event)
{
    struct record_head head;
    memcpy(&head, record, sizeof head);
    record += sizeof head;
    *event = (struct event){
        .time = head.time, .name = head.name, .kind = head.kind, .flow_phase = head.flow_phase};
    if (head.kind == EVENT_VALUE) {
        memcpy(&event->real, record, sizeof event->real);
        record += sizeof event->real;
        event->value_type = VALUE_REAL;
    } else if (head.kind == EVENT_FLOW) {
        memcpy(&event->flow, record, sizeof event->flow);
        record += sizeof event->flow;
    }
    if (!has_detail(head.kind))
        return record;
    event->detailed = true;
    event->detail = record;
    return record + detail_size(detail_at(record));
}
