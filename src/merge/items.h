/* Rendered records on their way into a block. */
#ifndef RANKFS_MERGE_ITEMS_H
#define RANKFS_MERGE_ITEMS_H

#include "base/buf.h"
#include "index/item.h"
#include "model/event.h"

#include <assert.h>

/* A zeroed one is empty. */
struct items {
    struct item *items;
    size_t count, capacity;
    struct buf text;
    int64_t least, most; /* the keys that are wanted, both included */
    /* Scratch space for whoever renders: */
    struct events decoded, nested;
    struct buf spare;
};

static inline bool items_want(const struct items *items, int64_t key)
{
    return key >= items->least && key <= items->most;
}

/* Makes room for `count` more items, and returns room for `size` more bytes; or NULL. */
char *items_room(struct items *items, size_t count, size_t size);

/* Adds what was written from the end of the text up to `end`, within the room that was made. */
static inline void items_commit(struct items *items, int64_t key, const char *end)
{
    assert(items->count < items->capacity &&
           (size_t)(end - items->text.data) <= items->text.capacity);
    const size_t offset = items->text.size;
    items->text.size = (size_t)(end - items->text.data);
    items->items[items->count++] =
        (struct item){key, (uint32_t)offset, (uint32_t)(items->text.size - offset)};
}

/*
 * Appends the items' text to `out` in the order of their keys; equal keys keep their order. Their
 * text lies side by side. `record_size` is as for radix_merge.
 */
int items_merge(struct items *items, size_t record_size, struct buf *out, struct error *err);

void items_clear(struct items *items);
void items_release(struct items *items);

#endif
