/*
 * trace.pftrace: Perfetto's protobuf, a series of packets. The first interns all names, and the
 * next describe the tracks. Ids have a fixed width, so that sizes survive a renumbering.
 */
#include "views/trace/writer.h"

#include "base/escape.h"
#include "base/json.h"
#include "views/protobuf/wire.h"

/* Field numbers, from Perfetto's .proto files. */
enum {
    TRACE_PACKET = 1,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    INTERNED_NAMES = 2,
    INTERNED_ID = 1,
    INTERNED_TEXT = 2,
    EVENT_ANNOTATION = 4,
    EVENT_LEGACY = 6,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_INTEGER = 30,
    EVENT_REAL = 44,
    EVENT_FLOWS = 47,
    EVENT_ENDED_FLOWS = 48,
    LEGACY_PHASE = 2,
    LEGACY_ID = 6,
    LEGACY_BINDS_TO_ENCLOSING = 12,
    ANNOTATION_BOOL = 2,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_STRING = 6,
    ANNOTATION_JSON = 9,
    ANNOTATION_NAME = 10,
    TRACK_ID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5
};

enum {
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4
};
enum {
    SEQUENCE = 1,
    FLAG_STATE_CLEARED = 1,
    FLAG_NEEDS_STATE = 2,
    NAME_ID_WIDTH = 4,
    COUNTER_ID_WIDTH = 9,
    FLOW_ID_WIDTH = 10,
    FIELD_ROOM = 24,
    FULL_PACKET = 1 << 20 /* of names */
};

static uint64_t counter_track(const struct trace *trace, size_t worker, uint32_t name)
{
    return (uint64_t)viewer_tid(trace, worker) << 32 | name;
}

struct header {
    struct buf *out;
    struct buf packet, message, part, text; /* each goes into the one before */
};

static void end_packet(struct header *header, unsigned field)
{
    protobuf_nested(&header->packet, field, &header->message);
    protobuf_number(&header->packet, PACKET_SEQUENCE, SEQUENCE);
    protobuf_nested(header->out, TRACE_PACKET, &header->packet);
}

static void intern_names(struct header *header, const struct trace *trace)
{
    protobuf_number(&header->packet, PACKET_FLAGS, FLAG_STATE_CLEARED);
    end_packet(header, PACKET_INTERNED);
    for (uint32_t i = 0; i < strtab_count(&trace->names); i++) {
        escape_utf8(&header->text, strtab_get(&trace->names, i));
        protobuf_number(&header->part, INTERNED_ID, i + 1);
        protobuf_nested(&header->part, INTERNED_TEXT, &header->text);
        protobuf_nested(&header->message, INTERNED_NAMES, &header->part);
        if (header->message.size > FULL_PACKET || i + 1 == strtab_count(&trace->names))
            end_packet(header, PACKET_INTERNED);
    }
}

static void describe_rank(struct header *header, const struct trace *trace, size_t worker)
{
    protobuf_number(&header->message, TRACK_ID, (uint64_t)1 << 31 | viewer_pid(trace, worker));
    protobuf_number(&header->part, PROCESS_PID, viewer_pid(trace, worker));
    buf_printf(&header->text, "rank %u", trace->workers[worker].id.rank);
    protobuf_nested(&header->part, PROCESS_NAME, &header->text);
    protobuf_nested(&header->message, TRACK_PROCESS, &header->part);
    end_packet(header, PACKET_TRACK);
}

static void describe_worker(struct header *header, const struct timeline *timeline, size_t worker)
{
    const struct trace *trace = timeline->trace;
    struct buf raw = {0};
    viewer_thread_name(&raw, trace, worker);
    escape_utf8(&header->text, buf_str(&raw));
    header->text.failed |= raw.failed;
    buf_release(&raw);
    protobuf_number(&header->message, TRACK_ID, viewer_tid(trace, worker));
    protobuf_number(&header->part, THREAD_PID, viewer_pid(trace, worker));
    protobuf_number(&header->part, THREAD_TID, viewer_tid(trace, worker));
    protobuf_nested(&header->part, THREAD_NAME, &header->text);
    protobuf_nested(&header->message, TRACK_THREAD, &header->part);
    end_packet(header, PACKET_TRACK);

    const struct worker_calls *calls = &timeline->calls->workers[worker];
    for (size_t i = 0; i < calls->counters.count; i++) {
        protobuf_number(&header->message, TRACK_ID,
                        counter_track(trace, worker, calls->counters.items[i]));
        protobuf_number(&header->message, TRACK_PARENT, viewer_tid(trace, worker));
        escape_utf8(&header->text, strtab_get(&trace->names, calls->counters.items[i]));
        protobuf_nested(&header->message, TRACK_NAME, &header->text);
        protobuf_nested(&header->message, TRACK_COUNTER, &header->part);
        end_packet(header, PACKET_TRACK);
    }
}

static void write_header(struct buf *out, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    struct header header = {out};
    intern_names(&header, trace);
    for (size_t i = 0; i < timeline->worker_count; i++) {
        const size_t worker = timeline->workers[i];
        if (i == 0 ||
            trace->workers[timeline->workers[i - 1]].id.rank != trace->workers[worker].id.rank)
            describe_rank(&header, trace, worker);
        describe_worker(&header, timeline, worker);
    }
    buf_release(&header.packet);
    buf_release(&header.message);
    buf_release(&header.part);
    buf_release(&header.text);
}

static void write_name(struct buf *out, struct str name, uint32_t id)
{
    (void)name;
    char bytes[FIELD_ROOM];
    buf_add(out, bytes, (size_t)(put_padded(bytes, EVENT_NAME_ID, id + 1, NAME_ID_WIDTH) - bytes));
}

static void write_place(struct buf *out, const struct trace *trace, size_t worker)
{
    protobuf_number(out, EVENT_TRACK, viewer_tid(trace, worker));
}

static char *put_annotation(char *out, struct str name, bool real, int64_t bits)
{
    char *const begun = begin_nested(out, EVENT_ANNOTATION);
    char *const text = begin_nested(begun, ANNOTATION_NAME);
    out = end_nested(text, mempcpy(text, name.data, name.size));
    return end_nested(begun, real ? put_fixed(out, ANNOTATION_REAL, (uint64_t)bits)
                                  : put_number(out, ANNOTATION_INTEGER, (uint64_t)bits));
}

static char *put_decoded(char *out, unsigned field, const struct json_value *string)
{
    char *const begun = begin_nested(out, field);
    return end_nested(begun, json_put_decoded(begun, string));
}

/* An integer beyond int64 stays text: Perfetto would show it rounded, or as negative. */
static char *put_argument_number(char *out, struct str text)
{
    uint64_t bits;
    int64_t integer;
    double real;
    if (str_to_i64(text, &integer))
        return put_number(out, ANNOTATION_INTEGER, (uint64_t)integer);
    size_t digits = text.data[0] == '-';
    while (digits < text.size && is_digit(text.data[digits]))
        digits++;
    if (digits == text.size || !str_to_double(text, &real))
        return put_bytes(out, ANNOTATION_STRING, text.data, text.size);
    memcpy(&bits, &real, sizeof bits);
    return put_fixed(out, ANNOTATION_REAL, bits);
}

static char *put_argument(char *out, const struct json_value *value)
{
    if (value->type == JSON_NUMBER)
        return put_argument_number(out, value->text);
    if (value->type == JSON_OBJECT || value->type == JSON_ARRAY)
        return put_bytes(out, ANNOTATION_JSON, value->text.data, value->text.size);
    if (value->type == JSON_WORD && !str_is(value->text, "null"))
        return put_number(out, ANNOTATION_BOOL, str_is(value->text, "true"));
    return put_decoded(out, ANNOTATION_STRING, value);
}

static char *put_detail(char *out, struct event_detail detail)
{
    if (detail.category.size)
        out = put_bytes(out, EVENT_CATEGORY, detail.category.data, detail.category.size);
    struct json json = json_of(detail.args);
    struct json_value key, value;
    const bool any = json_take(&json, '{');
    while (any && json_member(&json, &key) > 0 && json_scan(&json, &value)) {
        char *const begun = begin_nested(out, EVENT_ANNOTATION);
        out = end_nested(begun, put_argument(put_decoded(begun, ANNOTATION_NAME, &key), &value));
    }
    return out;
}

/*
 * A slice's own list of flows counts from when it begins, and would lose an arrow into a slice that
 * began before the arrow's source did. Chrome's older form has a time of its own.
 */
static char *put_flow(char *out, const struct event *event)
{
    char *const begun = begin_nested(out, EVENT_LEGACY);
    out = put_number(begun, LEGACY_PHASE, (uint64_t)flow_letter(event));
    out = put_padded(out, LEGACY_ID, event->flow, FLOW_ID_WIDTH);
    return end_nested(begun, put_number(out, LEGACY_BINDS_TO_ENCLOSING, true));
}

static char *put_body(char *out, const struct writing *writing, const struct event *event)
{
    const bool real = event->value_type == VALUE_REAL;
    if (event->kind == EVENT_VALUE) {
        out = put_number(out, EVENT_TYPE, TYPE_COUNTER);
        out = put_padded(out, EVENT_TRACK,
                         counter_track(writing->trace, writing->worker, event->name),
                         COUNTER_ID_WIDTH);
        return real ? put_fixed(out, EVENT_REAL, (uint64_t)event->integer)
                    : put_number(out, EVENT_INTEGER, (uint64_t)event->integer);
    }
    out = put_snippet(out, writing->place);
    if (event->kind == EVENT_LEAVE)
        return put_number(out, EVENT_TYPE, TYPE_END);
    if (event->detailed)
        out = put_detail(out, detail_at(event->detail));
    if (event->kind == EVENT_FLOW)
        return put_flow(put_snippet(out, writing->names[event->name]), event);
    out = put_number(out, EVENT_TYPE, event->kind == EVENT_ENTER ? TYPE_BEGIN : TYPE_INSTANT);
    out = put_snippet(out, writing->names[event->name]);
    if (event->kind == EVENT_MARK && event->value_type != VALUE_NONE)
        return put_annotation(out, STR("value"), real, event->integer);
    if (event->kind != EVENT_SEND && event->kind != EVENT_RECV)
        return out;
    out = put_fixed(out, event->kind == EVENT_SEND ? EVENT_FLOWS : EVENT_ENDED_FLOWS, event->flow);
    out = put_annotation(out, STR("peer"), false, event->peer);
    out = put_annotation(out, STR("tag"), false, event->tag);
    return event->bytes == UNKNOWN_BYTES ? out
                                         : put_annotation(out, STR("bytes"), false, event->bytes);
}

static inline char *write_event(char *out, const struct writing *writing, const struct event *event,
                                struct number_printer *times)
{
    (void)times;
    if (event->kind == EVENT_LINK)
        return out;
    const int64_t ns = event_ns(writing, event);
    char *const packet = begin_nested(out, TRACE_PACKET);
    out = put_number(packet, PACKET_TIMESTAMP, (uint64_t)MAX(ns, 0));
    out = put_number(out, PACKET_SEQUENCE, SEQUENCE);
    out = put_number(out, PACKET_FLAGS, FLAG_NEEDS_STATE);
    char *const body = begin_nested(out, PACKET_EVENT);
    return end_nested(packet, end_nested(body, put_body(body, writing, event)));
}

/* Each tag, each small number and each length in such a packet takes one byte. */
static bool write_events(const struct writing *writing, const struct event *events, size_t count,
                         struct items *items)
{
    return write_each(write_event, writing, events, count, items);
}

static uint64_t measure(const struct writing *writing, const struct event *events, size_t count)
{
    const size_t packet = 2, timestamp = 1, sequence = 2, flags = 2, body = 2, type = 2;
    const size_t fixed = packet + timestamp + sequence + flags + body + type + writing->place.size;
    uint64_t size = 0;
    for (const struct event *event = events; event != events + count; event++)
        if (is_bare(event))
            size += fixed + varint_size((uint64_t)MAX(event_ns(writing, event), 0)) +
                    (event->kind == EVENT_ENTER ? writing->names[event->name].size : 0);
    return size;
}

const struct trace_writer perfetto_writer = {true,         28,           write_name, write_place,
                                             write_header, write_events, measure,    ""};
