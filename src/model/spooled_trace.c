#include "model/spooled_trace.h"

#include "base/hash.h"
#include "model/event_codec.h"

int spool_event(struct spool_writer *writer, const struct event *event, struct error *err)
{
    char *room = spool_room(writer, event_encoded_bound(event), err);
    return room ? spool_commit(writer, event->time, event_encode(event, room), err)
                : error_code(err);
}

void spooled_decode(const struct decoding *decoding, size_t name_count, struct events *out)
{
    const struct span *span = decoding->span;
    struct str rest = {decoding->bytes, span->length};
    int64_t key = span->first_key;
    for (uint32_t i = 0; i < span->count; i++) {
        struct event *event = &out->items[out->count];
        const uint64_t position = span->offset + span->length - rest.size;
        if (!event_decode(&rest, event))
            return;
        event->key = key = MAX(key, event->time);
        event->position = position;
        out->count += event->name < name_count;
    }
}

void spooled_decode_mapped(const struct decoding *decoding, const struct name_map *names,
                           struct events *out)
{
    size_t i = out->count;
    spooled_decode(decoding, names->count, out);
    for (; i < out->count; i++)
        out->items[i].name = names->ids[out->items[i].name];
}

void name_map_unpack(struct name_map *names, struct trace *trace, struct unpacker *in)
{
    struct trace own = {0};
    trace_unpack_names(&own, in);
    names->ids = array_new(own.name_info.count, sizeof *names->ids);
    in->failed |= !names->ids;
    for (uint32_t i = 0; names->ids && !in->failed && i < own.name_info.count; i++) {
        const struct name_info info = own.name_info.items[i];
        const uint32_t id = trace_name(trace, strtab_get(&own.names, i), info.flags);
        in->failed = id == STRTAB_NONE;
        /* As in trace_call_name. The name of anything but a call has no type to give. */
        if (!in->failed && trace_call(trace, id).paradigm == PARADIGM_NONE &&
            (info.call.paradigm != PARADIGM_NONE || info.call.kind))
            trace->name_info.items[id].call = info.call;
        names->ids[names->count++] = id;
    }
    trace_release(&own);
}

void name_map_seal(struct name_map *names, const struct trace *trace)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < names->count; i++) {
        const struct str name = strtab_get(&trace->names, names->ids[i]);
        hash = hash_bytes(hash_bytes(hash, name.data, name.size),
                          &trace->name_info.items[names->ids[i]], sizeof(struct name_info));
    }
    names->hash = hash;
}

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
