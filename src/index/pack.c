#include "index/pack.h"

void pack_load(struct pack *pack, struct cache *cache, uint64_t slot, uint64_t version)
{
    if (!cache_load(cache, slot, version, &pack->record))
        return;
    struct unpacker in = {.rest = buf_str(&pack->record)};
    while (in.rest.size && !in.failed) {
        uint64_t *where = map_put(&pack->entries, unpack_u64(&in));
        if (!where)
            break;
        *where = pack->record.size - in.rest.size;
        unpack_bytes(&in);
    }
}

struct unpacker pack_find(const struct pack *pack, uint64_t key)
{
    const uint64_t *where = map_find(&pack->entries, key);
    if (!where)
        return (struct unpacker){.failed = true};
    struct unpacker in = {.rest = str_from(buf_str(&pack->record), *where)};
    in.rest = unpack_bytes(&in);
    return in;
}

void pack_release(struct pack *pack)
{
    buf_release(&pack->record);
    map_release(&pack->entries);
}

size_t pack_begin_entry(struct buf *record, uint64_t key)
{
    pack_u64(record, key);
    pack_u64(record, 0);
    return record->size;
}

void pack_end_entry(struct buf *record, size_t begun)
{
    const uint64_t size = record->size - begun;
    if (!record->failed)
        memcpy(record->data + begun - sizeof size, &size, sizeof size);
}
