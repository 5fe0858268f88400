#include "merge/items.h"

#include "base/array.h"
#include "merge/radix.h"

#include <stdlib.h>

char *items_room(struct items *items, size_t count, size_t size)
{
    if (size > UINT32_MAX - items->text.size || !ARRAY_RESERVE(items, count))
        return NULL;
    return buf_room(&items->text, size);
}

int items_merge(struct items *items, size_t record_size, struct buf *out, struct error *err)
{
    if (items->count == 0)
        return 0;
    char *room = buf_room(out, items->text.size + MERGE_SLACK);
    bool ok = room && buf_room(&items->text, MERGE_SLACK);
    ARRAY(struct record_queue) queues = {0};
    const struct item *const end = items->items + items->count;
    for (const struct item *first = items->items, *next; ok && first != end; first = next) {
        for (next = first + 1; next != end && next->key >= next[-1].key;)
            next++;
        ok = ARRAY_PUSH(&queues,
                        (struct record_queue){first, next, items->text.data + first->offset});
    }
    const int result =
        ok ? radix_merge(queues.items, queues.count, record_size, room, err) : FAIL_MEMORY(err);
    out->size += result == 0 ? items->text.size : 0;
    free(queues.items);
    return result;
}

void items_clear(struct items *items)
{
    items->count = 0;
    items->text.size = 0;
}

void items_release(struct items *items)
{
    free(items->items);
    buf_release(&items->text);
    free(items->decoded.items);
    free(items->nested.items);
    buf_release(&items->spare);
    *items = (struct items){0};
}
