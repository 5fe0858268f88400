#include "formats/otf2/numbering.h"

#include "base/hash.h"

#include <stdlib.h>

/* The keys of a map whose values count from 1, in that order. */
static void pack_keys(const struct map *map, struct buf *out)
{
    pack_u64(out, map->count);
    char *keys = buf_room(out, map->count * sizeof(uint64_t));
    if (!keys)
        return;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].used)
            memcpy(keys + (map->slots[i].value - 1) * sizeof(uint64_t), &map->slots[i].key,
                   sizeof(uint64_t));
    out->size += map->count * sizeof(uint64_t);
}

void numbering_pack(const struct translator *translator, struct buf *out)
{
    trace_pack_names(translator->trace, out);
    pack_keys(&translator->channels, out);
    pack_keys(&translator->communicators, out);
}

/* These return the trace's number + 1, or 0 if the key is wrong or memory is out. */
typedef uint64_t join_function(struct joiner *joiner, uint64_t key);

static uint64_t join_channel(struct joiner *joiner, uint64_t key)
{
    uint64_t *channel = map_put(&joiner->channels, key);
    if (channel && !*channel)
        *channel = ++joiner->trace->channel_count;
    return channel ? *channel : 0;
}

/* Communicators with one group share its members. */
static bool add_communicator(struct joiner *joiner, uint32_t group_id)
{
    const struct definitions *definitions = joiner->definitions;
    const struct id_list *group = definitions_list(definitions, &definitions->groups, group_id);
    struct trace *trace = joiner->trace;
    uint64_t *start = group ? map_put(&joiner->group_starts, group_id) : NULL;
    if (!start || (!*start && !ARRAY_RESERVE(&trace->members, group->count)))
        return false;
    if (!*start) {
        *start = trace->members.count + 1;
        for (size_t i = 0; i < group->count; i++)
            trace->members.items[trace->members.count++] = definitions->ids.items[group->first + i];
    }
    return ARRAY_PUSH(&trace->communicators, (struct communicator){*start - 1, group->count});
}

static uint64_t join_communicator(struct joiner *joiner, uint64_t id)
{
    const uint64_t *groups = map_find(&joiner->definitions->communicators, id);
    uint64_t *index = groups ? map_put(&joiner->communicators, id) : NULL;
    if (index && !*index && add_communicator(joiner, (uint32_t)*groups))
        *index = joiner->trace->communicators.count;
    return index ? *index : 0;
}

static void unpack_keys(struct id_map *map, struct joiner *joiner, join_function *join,
                        struct unpacker *in)
{
    const size_t count = unpack_count(in, sizeof(uint64_t));
    map->ids = array_new(count, sizeof *map->ids);
    in->failed |= !map->ids;
    while (map->ids && !in->failed && map->count < count) {
        const uint64_t number = join(joiner, unpack_u64(in));
        in->failed |= !number;
        map->ids[map->count++] = (uint32_t)(number - 1);
    }
}

void numbering_unpack(struct numbering *numbering, struct joiner *joiner, struct unpacker *in)
{
    name_map_unpack(&numbering->names, joiner->trace, in);
    unpack_keys(&numbering->channels, joiner, join_channel, in);
    unpack_keys(&numbering->communicators, joiner, join_communicator, in);
}

void joiner_release(struct joiner *joiner)
{
    map_release(&joiner->channels);
    map_release(&joiner->communicators);
    map_release(&joiner->group_starts);
}

size_t numbering_seal(struct numbering *numbering, const struct trace *trace)
{
    name_map_seal(&numbering->names, trace);
    const struct id_map *channels = &numbering->channels, *groups = &numbering->communicators;
    numbering->hash = hash_bytes(
        hash_bytes(numbering->names.hash, channels->ids, channels->count * sizeof(uint32_t)),
        groups->ids, groups->count * sizeof(uint32_t));
    return sizeof *numbering +
           (numbering->names.count + channels->count + groups->count) * sizeof(uint32_t);
}

/* False if the event has a number that the location has not given out. */
static bool renumber(const struct numbering *numbering, struct event *event)
{
    const bool is_message = event->kind == EVENT_SEND || event->kind == EVENT_RECV;
    if (!is_message && !event->channel)
        return true;
    const struct id_map *map = is_message ? &numbering->channels : &numbering->communicators;
    const uint32_t first = is_message ? 0 : 1;
    if (event->channel - first >= map->count)
        return false;
    event->channel = map->ids[event->channel - first] + first;
    return true;
}

void numbering_decode(const struct numbering *numbering, const struct decoding *decoding,
                      struct events *out)
{
    size_t i = out->count;
    spooled_decode_mapped(decoding, &numbering->names, out);
    while (i < out->count && renumber(numbering, &out->items[i]))
        i++;
    out->count = i;
}

void numbering_release(struct numbering *numbering)
{
    free(numbering->names.ids);
    free(numbering->channels.ids);
    free(numbering->communicators.ids);
}
