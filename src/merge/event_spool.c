#include "merge/event_spool.h"

/* Every event has a head. The tail follows only where the head's flag says so. */
struct __attribute__((packed)) head {
    int64_t time;
    uint32_t name;
    uint8_t kind : 4, value_type : 3, has_tail : 1;
};

struct __attribute__((packed)) tail {
    int64_t integer;
    uint32_t peer, channel;
    int32_t tag;
};

int spool_event(struct spool_writer *writer, const struct event *event, struct error *err)
{
    const bool has_tail = event->integer || event->peer || event->channel || event->tag;
    const struct __attribute__((packed)) {
        struct head head;
        struct tail tail;
    } record = {{event->time, event->name, event->kind & 15U, event->value_type & 7U, has_tail},
                {event->integer, event->peer, event->channel, event->tag}};
    const struct str bytes = {(const char *)&record, has_tail ? sizeof record : sizeof record.head};
    return spool_add(writer, event->time, bytes, err);
}

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    const struct span *span = decoding->span;
    int64_t key = span->first_key;
    for (size_t i = 0, at = 0; i < span->count && at + sizeof(struct head) <= span->length; i++) {
        struct head head;
        struct tail tail = {0};
        const uint64_t position = span->offset + at;
        memcpy(&head, decoding->bytes + at, sizeof head);
        at += sizeof head;
        if (head.has_tail) {
            memcpy(&tail, decoding->bytes + at, sizeof tail); /* within SPAN_SLACK at worst */
            at += sizeof tail;
        }
        key = MAX(key, head.time);
        if (head.name >= strtab_count(&trace->names) || head.kind > EVENT_MARK)
            continue;
        out->items[out->count++] = (struct event){.key = key,
                                                  .time = head.time,
                                                  .position = position,
                                                  .name = head.name,
                                                  .kind = head.kind,
                                                  .value_type = head.value_type,
                                                  .integer = tail.integer,
                                                  .peer = tail.peer,
                                                  .tag = tail.tag,
                                                  .channel = tail.channel};
    }
}

const struct trace_ops spooled_trace_ops = {decode, NULL};

void trace_pack_names(const struct trace *trace, struct buf *out)
{
    strtab_pack(&trace->names, out);
    pack_bytes(out, trace->name_info.items, trace->name_info.count * sizeof(struct name_info));
}

void trace_unpack_names(struct trace *trace, struct unpacker *in)
{
    strtab_unpack(&trace->names, in);
    trace->name_info.items = unpack_array(in, sizeof(struct name_info), &trace->name_info.count);
    trace->name_info.capacity = trace->name_info.count;
    in->failed |= !trace->name_info.items || trace->name_info.count != strtab_count(&trace->names);
    for (uint32_t i = 0; !in->failed && i < trace->name_info.count; i++)
        in->failed = trace_call(trace, i).kind >= CALL_KIND_COUNT;
}
