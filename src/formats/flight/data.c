#include "formats/flight/data.h"

#include <stdlib.h>

int data_begin(struct data *data, struct str bytes, struct error *err)
{
    data->items.count = data->stack.count = data->memo.count = data->containers.count = 0;
    data->root = (struct datum){0};
    data->position = 0;
    arena_clear(&data->texts);
    if (bytes.size > LARGEST_DATA)
        return FAIL(err, EFBIG, "is larger than the limit of %d MiB", LARGEST_DATA >> 20);
    return 0;
}

bool data_push_container(struct data *data, enum datum_type type)
{
    const struct datum datum = {type, .container = (uint32_t)data->containers.count};
    return ARRAY_PUSH(&data->containers, (struct container){0}) && ARRAY_PUSH(&data->stack, datum);
}

/* One that is filled again moves to twice the room, so that filling stays linear. */
bool data_fill(struct data *data, struct datum datum, size_t height)
{
    struct container *container = &data->containers.items[datum.container];
    const uint32_t more = (uint32_t)(data->stack.count - height);
    if (!more)
        return true;
    if (container->capacity - container->count < more) {
        const uint32_t capacity = 2 * container->count + more;
        if (!ARRAY_RESERVE(&data->items, capacity))
            return false;
        memcpy(data->items.items + data->items.count, data->items.items + container->start,
               container->count * sizeof datum);
        *container = (struct container){data->items.count, container->count, capacity};
        data->items.count += capacity;
    }
    memcpy(data->items.items + container->start + container->count, data->stack.items + height,
           more * sizeof datum);
    container->count += more;
    data->stack.count = height;
    return true;
}

int data_claim(struct data *data, struct str bytes, struct error *err)
{
    const size_t items = data->items.count + data->stack.count + data->memo.count;
    return claim_raise(&data->claim,
                       bytes.size + items * sizeof(struct datum) +
                           data->containers.count * sizeof(struct container) + data->texts.cost,
                       err);
}

struct items data_items(const struct data *data, struct datum datum, enum datum_type type)
{
    const struct container *container =
        datum.type == type ? &data->containers.items[datum.container] : NULL;
    if (!container || !container->count)
        return (struct items){0};
    return (struct items){data->items.items + container->start, container->count};
}

int64_t datum_count(struct datum datum)
{
    const size_t longest_number = 20;
    int64_t value = datum.type == DATUM_INTEGER ? datum.integer : -1;
    if (datum.type == DATUM_TEXT &&
        (datum.size > longest_number || !str_to_i64(datum_text(datum), &value)))
        return -1;
    return MAX(value, -1);
}

void data_release(struct data *data)
{
    claim_release(&data->claim);
    free(data->items.items);
    free(data->stack.items);
    free(data->memo.items);
    free(data->containers.items);
    arena_release(&data->texts);
}
