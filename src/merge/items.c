#include "merge/items.h"

#include "base/array.h"
#include "base/varint.h"

#include <stdlib.h>

/*
 * The keys in a block span a narrow range, so a radix sort takes one or two passes, however many
 * workers there are. A heap would take longer with each doubling.
 */
enum {
    DIGIT_BITS = 11,
    MOST_LAST_DIGIT_BITS = 18,
    STEP = 32,
    LOOK_AHEAD = 24
};

char *items_room(struct items *items, size_t count, size_t size)
{
    if (size > UINT32_MAX - items->text.size || !ARRAY_RESERVE(items, count))
        return NULL;
    return buf_room(&items->text, size);
}

/* Gives the least key, and returns how many bits the others can differ from it in. */
static unsigned key_range(const struct items *items, uint64_t *base)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < items->count; i++) {
        least = MIN(least, items->items[i].key);
        most = MAX(most, items->items[i].key);
    }
    *base = (uint64_t)least;
    return items->count ? bit_width((uint64_t)most - *base) : 0;
}

static void sum_before(uint32_t *counts, size_t count)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t own = counts[i];
        counts[i] = sum;
        sum += own;
    }
}

/* Sorts by the lowest `bits` of key - base. */
static int sort_low_bits(struct items *items, uint64_t base, unsigned bits, struct error *err)
{
    if (bits == 0)
        return 0;
    struct item *to = items->count <= UINT32_MAX ? array_new(items->capacity, sizeof *to) : NULL;
    if (!to)
        return FAIL_MEMORY(err);
    for (unsigned shift = 0; shift < bits; shift += DIGIT_BITS) {
        const uint64_t mask = (UINT64_C(1) << MIN(bits - shift, DIGIT_BITS)) - 1;
        struct item *from = items->items;
        uint32_t starts[1 << DIGIT_BITS] = {0};
        for (size_t i = 0; i < items->count; i++)
            starts[((uint64_t)from[i].key - base) >> shift & mask]++;
        sum_before(starts, mask + 1);
        for (size_t i = 0; i < items->count; i++)
            to[starts[((uint64_t)from[i].key - base) >> shift & mask]++] = from[i];
        items->items = to;
        to = from;
    }
    free(to);
    return 0;
}

int items_sort(struct items *items, struct error *err)
{
    uint64_t base;
    const unsigned bits = key_range(items, &base);
    return sort_low_bits(items, base, bits, err);
}

/* Where an item's text is. */
struct extent {
    uint32_t offset, size;
};

/* Copies in steps of a fixed size. What a step writes too much, the next item overwrites. */
static char *gather(char *to, const char *text, const struct extent *extents, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(text + extents[i + LOOK_AHEAD].offset + STEP);
        const char *from = text + extents[i].offset;
        size_t done = 0;
        do
            memcpy(to + done, from + done, STEP);
        while ((done += STEP) < extents[i].size);
        to += extents[i].size;
    }
    return to;
}

int items_merge(struct items *items, int64_t least, int64_t most, struct buf *out,
                struct error *err)
{
    if (items->count == 0)
        return 0;
    const uint64_t base = (uint64_t)least;
    const unsigned bits = bit_width((uint64_t)most - base);
    const unsigned last_bits =
        MIN(bits, MIN(MAX(bit_width(items->count) + 1, DIGIT_BITS), MOST_LAST_DIGIT_BITS));
    const unsigned shift = bits - last_bits;
    if (sort_low_bits(items, base, shift, err) < 0)
        return error_code(err);
    const size_t buckets = (((uint64_t)most - base) >> shift) + 1;
    items->spare.size = 0;
    struct extent *extents = (void *)buf_room(
        &items->spare, (items->count + LOOK_AHEAD) * sizeof *extents + buckets * sizeof(uint32_t));
    char *to = buf_room(out, items->text.size + STEP);
    if (!extents || !to || !buf_room(&items->text, STEP))
        return FAIL_MEMORY(err);
    uint32_t *const starts = (uint32_t *)(extents + items->count + LOOK_AHEAD);
    memset(extents + items->count, 0, LOOK_AHEAD * sizeof *extents + buckets * sizeof *starts);

    const struct item *const end = items->items + items->count;
    for (const struct item *item = items->items; item != end; item++) {
        const uint64_t bucket = ((uint64_t)item->key - base) >> shift;
        if (bucket >= buckets)
            return FAIL(err, EIO, "records are not in the order of their index; clear the cache");
        starts[bucket]++;
    }
    sum_before(starts, buckets);
    for (const struct item *item = items->items; item != end; item++) {
        /* With many workers, each of one worker's items lands in another cache line. */
        const struct item *soon = end - item > LOOK_AHEAD ? item + LOOK_AHEAD : item;
        __builtin_prefetch(&extents[starts[((uint64_t)soon->key - base) >> shift]], 1);
        extents[starts[((uint64_t)item->key - base) >> shift]++] =
            (struct extent){item->offset, item->size};
    }
    out->size += (size_t)(gather(to, items->text.data, extents, items->count) - to);
    return 0;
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
