#include "index/bundle.h"

void bundle_load(struct bundle *bundle, struct cache *cache, uint64_t slot, uint64_t version)
{
    if (!cache_load(cache, slot, version, &bundle->record))
        return;
    struct unpacker in = {.rest = buf_str(&bundle->record)};
    while (in.rest.size && !in.failed) {
        uint64_t *where = map_put(&bundle->entries, unpack_u64(&in));
        if (!where)
            break;
        *where = bundle->record.size - in.rest.size;
        unpack_bytes(&in);
    }
}

struct unpacker bundle_find(const struct bundle *bundle, uint64_t key)
{
    const uint64_t *where = map_find(&bundle->entries, key);
    if (!where)
        return (struct unpacker){.failed = true};
    struct unpacker in = {.rest = str_from(buf_str(&bundle->record), *where)};
    in.rest = unpack_bytes(&in);
    return in;
}

struct unpacker bundle_take(struct bundle *bundle, uint64_t key)
{
    const struct unpacker in = bundle_find(bundle, key);
    if (map_find(&bundle->entries, key))
        map_remove(&bundle->entries, key);
    return in;
}

void bundle_release(struct bundle *bundle)
{
    buf_release(&bundle->record);
    map_release(&bundle->entries);
}

size_t bundle_begin_entry(struct buf *record, uint64_t key)
{
    pack_u64(record, key);
    pack_u64(record, 0);
    return record->size;
}

void bundle_end_entry(struct buf *record, size_t begun)
{
    const uint64_t size = record->size - begun;
    if (!record->failed)
        memcpy(record->data + begun - sizeof size, &size, sizeof size);
}
