#include "merge/items.h"

#include "base/array.h"

#include <stdlib.h>

char *items_room(struct items *items, size_t count, size_t size)
{
    if (size > UINT32_MAX - items->text.size || !ARRAY_RESERVE(items, count))
        return NULL;
    return buf_room(&items->text, size);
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
