#include "merge/items.h"

#include "base/array.h"

#include <stdlib.h>

/*
 * The keys in a block span a narrow range, so a radix sort takes one or two passes, however many
 * workers there are. A heap would take longer with each doubling.
 */
enum {
    DIGIT_BITS = 11,
    MOST_LAST_DIGIT_BITS = 18
};

char *items_room(struct items *items, size_t count, size_t size)
{
    if (size > UINT32_MAX - items->text.size || !ARRAY_RESERVE(items, count))
        return NULL;
    return buf_room(&items->text, size);
}

static unsigned bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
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
    struct item *to = items->count <= UINT32_MAX ? malloc(items->capacity * sizeof *to) : NULL;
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

/* Two overlapping moves of a fixed size beat a call of memcpy, for the usual sizes. */
static inline void copy_item(char *to, const char *from, size_t size)
{
    if (size >= 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size > 32 && size <= 64) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else {
        memcpy(to, from, size);
    }
}

int items_merge(struct items *items, struct buf *out, struct error *err)
{
    if (items->count == 0)
        return 0;
    uint64_t base;
    const unsigned bits = key_range(items, &base);
    /* The last pass moves the text itself, so it counts in bytes. */
    const unsigned last_bits =
        MIN(bits, MIN(MAX(bit_width(items->count) + 1, DIGIT_BITS), MOST_LAST_DIGIT_BITS));
    const unsigned shift = bits - last_bits;
    if (sort_low_bits(items, base, shift, err) < 0)
        return error_code(err);
    uint32_t *starts = array_new((size_t)1 << last_bits, sizeof *starts);
    char *to = buf_room(out, items->text.size);
    if (!starts || !to) {
        free(starts);
        return FAIL_MEMORY(err);
    }
    const struct item *const end = items->items + items->count;
    const char *const text = items->text.data;
    size_t size = 0;
    for (const struct item *item = items->items; item != end; item++) {
        starts[((uint64_t)item->key - base) >> shift] += item->size;
        size += item->size;
    }
    sum_before(starts, (size_t)1 << last_bits);
    for (const struct item *item = items->items; item != end; item++) {
        uint32_t *start = &starts[((uint64_t)item->key - base) >> shift];
        const uint32_t at = *start;
        *start = at + item->size;
        copy_item(to + at, text + item->offset, item->size);
    }
    out->size += size;
    free(starts);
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
