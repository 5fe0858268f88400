#include "formats/cilk/store.h"

#include <assert.h>
#include <stdlib.h>

/* A record is stored as its fields behind the key, and then the key with its NUL. */
enum {
    FIELDS_AT = offsetof(struct cilk_record, worker),
    FIELDS_SIZE = offsetof(struct cilk_record, paired) + sizeof(bool) - FIELDS_AT
};

int cilk_store_seal(struct cilk_store *store, struct error *err)
{
    if (!store->open.size)
        return 0;
    if (scratch_add(&store->bytes, store->open.data, store->open.size, err) < 0)
        return error_code(err);
    store->open.size = 0;
    const struct cilk_boundary end = {store->count, scratch_size(&store->bytes)};
    return ARRAY_PUSH(&store->block_ends, end) ? 0 : FAIL_MEMORY(err);
}

int cilk_store_add(struct cilk_store *store, const struct cilk_record *record, struct error *err)
{
    const size_t key_size = strlen(record->key) + 1;
    if (store->open.size + FIELDS_SIZE + key_size > CILK_BLOCK_SIZE &&
        cilk_store_seal(store, err) < 0)
        return error_code(err);
    char *room = buf_room(&store->open, FIELDS_SIZE + key_size);
    if (!room)
        return FAIL_MEMORY(err);
    memcpy(room, (const char *)record + FIELDS_AT, FIELDS_SIZE);
    memcpy(room + FIELDS_SIZE, record->key, key_size);
    store->open.size += FIELDS_SIZE + key_size;
    store->count++;
    return 0;
}

size_t cilk_store_cost(const struct cilk_store *store)
{
    return scratch_cost(&store->bytes) + store->open.capacity +
           store->block_ends.capacity * sizeof *store->block_ends.items;
}

void cilk_store_release(struct cilk_store *store)
{
    scratch_release(&store->bytes);
    free(store->block_ends.items);
    buf_release(&store->open);
    *store = (struct cilk_store){0};
}

static int load_block(const struct cilk_store *store, struct cilk_reader *reader, size_t index,
                      struct error *err)
{
    const struct cilk_boundary *ends = store->block_ends.items;
    size_t block;
    BISECT(block, store->block_ends.count, ends[block].index <= index);
    assert(block < store->block_ends.count);
    const struct cilk_boundary start = block ? ends[block - 1] : (struct cilk_boundary){0};
    const size_t size = ends[block].offset - start.offset, count = ends[block].index - start.index;
    reader->first = start.index;
    reader->records.count = 0;
    char *at = buf_room(&reader->bytes, size);
    if (!at || !ARRAY_RESERVE(&reader->records, count))
        return FAIL_MEMORY(err);
    if (scratch_read(&store->bytes, at, size, start.offset, err) < 0)
        return error_code(err);
    while (reader->records.count < count) {
        struct cilk_record *record = &reader->records.items[reader->records.count++];
        memcpy((char *)record + FIELDS_AT, at, FIELDS_SIZE);
        record->key = at + FIELDS_SIZE;
        at += FIELDS_SIZE + strlen(record->key) + 1;
    }
    return 0;
}

const struct cilk_record *cilk_store_at(const struct cilk_store *store, struct cilk_reader *reader,
                                        size_t index)
{
    static const struct cilk_record lost = {"", .type = CILK_SYNC};
    if (reader->result == 0 && index - reader->first >= reader->records.count)
        reader->result = load_block(store, reader, index, &reader->err);
    return reader->result < 0 ? &lost : &reader->records.items[index - reader->first];
}

int cilk_reader_close(struct cilk_reader *reader, struct error *err)
{
    free(reader->records.items);
    buf_release(&reader->bytes);
    if (reader->result < 0)
        *err = reader->err;
    return reader->result;
}
