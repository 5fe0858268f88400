/* In the record, an entry is its key, its size, how many arrays it has, and then its contents. */
#include "index/bundle.h"

#include "index/paged.h"
#include "index/share.h"

bool bundle_load(struct bundle *bundle, struct cache *cache, uint64_t slot, uint64_t version)
{
    bundle->file = cache_load_held(cache, slot, version, &bundle->record);
    struct unpacker in = {.rest = buf_str(&bundle->record)};
    while (in.rest.size && !in.failed) {
        uint64_t *where = map_put(&bundle->entries, unpack_u64(&in));
        if (!where)
            break;
        *where = bundle->record.size - in.rest.size;
        unpack_bytes(&in);
    }
    return bundle->file != NULL;
}

static struct unpacker open_entry(const struct bundle *bundle, uint64_t key, uint64_t *array_count)
{
    const uint64_t *where = map_find(&bundle->entries, key);
    struct unpacker in = {.failed = true};
    if (where) {
        in = (struct unpacker){.rest = str_from(buf_str(&bundle->record), *where)};
        in.rest = unpack_bytes(&in);
    }
    *array_count = unpack_u64(&in);
    return in;
}

static void forget(struct bundle *bundle, uint64_t key)
{
    if (map_find(&bundle->entries, key))
        map_remove(&bundle->entries, key);
}

struct unpacker bundle_find(const struct bundle *bundle, uint64_t key)
{
    uint64_t array_count;
    return open_entry(bundle, key, &array_count);
}

struct unpacker bundle_take(struct bundle *bundle, uint64_t key)
{
    const struct unpacker in = bundle_find(bundle, key);
    forget(bundle, key);
    return in;
}

void bundle_release(struct bundle *bundle)
{
    buf_release(&bundle->record);
    map_release(&bundle->entries);
    cache_let_go(bundle->file);
    bundle->file = NULL;
}

void bundle_writer_init(struct bundle_writer *writer, struct env *env, uint64_t slot,
                        uint64_t version)
{
    *writer = (struct bundle_writer){.slot = slot, .version = version};
    cache_draft_init(&writer->draft, env, share_slot(env, slot));
}

void bundle_writer_release(struct bundle_writer *writer)
{
    cache_draft_release(&writer->draft);
    buf_release(&writer->record);
}

size_t bundle_begin_entry(struct bundle_writer *writer, uint64_t key, size_t array_count)
{
    pack_u64(&writer->record, key);
    pack_u64(&writer->record, 0);
    const size_t begun = writer->record.size;
    pack_u64(&writer->record, array_count);
    return begun;
}

void bundle_end_entry(struct bundle_writer *writer, size_t begun)
{
    const uint64_t size = writer->record.size - begun;
    if (!writer->record.failed)
        memcpy(writer->record.data + begun - sizeof size, &size, sizeof size);
}

void bundle_move_entry(struct bundle_writer *writer, struct bundle *from, uint64_t key)
{
    uint64_t array_count;
    struct unpacker in = open_entry(from, key, &array_count);
    forget(from, key);
    if (in.failed)
        return;
    const size_t before = writer->record.size;
    const size_t begun = bundle_begin_entry(writer, key, array_count);
    for (size_t i = 0; !in.failed && i < array_count; i++) {
        struct paged array = {0};
        paged_unpack(&array, &in, from->file);
        if (!in.failed)
            paged_pack(&array, &writer->draft, &writer->record);
        paged_release(&array);
    }
    buf_str_add(&writer->record, in.rest);
    bundle_end_entry(writer, begun);
    if (in.failed)
        writer->record.size = before;
}

void bundle_move_all(struct bundle_writer *writer, struct bundle *from)
{
    for (struct unpacker in = {buf_str(&from->record)}; in.rest.size && !in.failed;
         unpack_bytes(&in))
        bundle_move_entry(writer, from, unpack_u64(&in));
}

int bundle_store(struct bundle_writer *writer, struct error *err)
{
    struct env *env = writer->draft.env;
    if (!env->share.members || env->share.member < env->share.members)
        cache_draft_publish(&writer->draft, writer->version, &writer->record);
    return env->share.members ? share_leave(env, writer->slot, writer->version, err) : 0;
}
