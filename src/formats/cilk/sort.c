/* A radix sort from the front of the keys, so that time grows with their bytes and no faster. */
#include "formats/cilk/record.h"

#include <endian.h>
#include <stdlib.h>

enum {
    WINDOW = sizeof(uint64_t),
    HIGHEST_BYTE = '9', /* of a key */
    FEW = 24,
    DEEPEST = 64 /* levels of recursion; beyond them, a comparison sort */
};

struct slot {
    uint64_t window; /* eight bytes of the key, which spare most visits to the record */
    struct cilk_record *record;
};

static uint64_t window_at(const struct cilk_record *record, size_t offset)
{
    uint64_t window = 0;
    memcpy(&window, record->key + offset, strnlen(record->key + offset, sizeof window));
    return be64toh(window);
}

/* For slots whose keys agree before their windows. */
static int compare_slots(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    if (a->window != b->window)
        return COMPARE(a->window, b->window);
    return cilk_record_compare(a->record, b->record);
}

static void sort_few(struct slot *slots, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct slot slot = slots[i];
        size_t at = i;
        for (; at && compare_slots(&slot, &slots[at - 1]) < 0; at--)
            slots[at] = slots[at - 1];
        slots[at] = slot;
    }
}

static uint8_t byte_at(const struct slot *slot, size_t offset)
{
    return (uint8_t)(slot->window >> (WINDOW - 1 - offset % WINDOW) * CHAR_BIT);
}

/* Moves `offset` on to the first byte in which the keys differ. False if they are all equal. */
static bool skip_common(struct slot *slots, size_t count, size_t *offset)
{
    for (;;) {
        uint64_t differing = 0;
        for (size_t i = 1; i < count; i++)
            differing |= slots[i].window ^ slots[0].window;
        *offset -= *offset % WINDOW;
        if (differing) {
            *offset += (size_t)__builtin_clzll(differing) / CHAR_BIT;
            return true;
        }
        if (byte_at(slots, WINDOW - 1) == '\0')
            return false;
        *offset += WINDOW;
        for (size_t i = 0; i < count; i++)
            slots[i].window = window_at(slots[i].record, *offset);
    }
}

/* Stable. The keys agree before `offset`, which lies in their windows. */
static void sort_slots(struct slot *slots, struct slot *spare, size_t count, size_t offset,
                       unsigned depth)
{
    if (count <= FEW) {
        sort_few(slots, count);
        return;
    }
    if (depth == DEEPEST) {
        array_sort(slots, count, sizeof *slots, compare_slots);
        return;
    }
    if (!skip_common(slots, count, &offset))
        return;
    size_t ends[HIGHEST_BYTE + 2] = {0};
    for (size_t i = 0; i < count; i++)
        ends[byte_at(&slots[i], offset) + 1]++;
    for (size_t byte = 1; byte < COUNT_OF(ends); byte++)
        ends[byte] += ends[byte - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[byte_at(&slots[i], offset)]++] = slots[i];
    memcpy(slots, spare, count * sizeof *slots);
    /* Keys that end here are in order already. */
    for (size_t byte = 1; byte <= HIGHEST_BYTE; byte++)
        if (ends[byte] - ends[byte - 1] > 1)
            sort_slots(slots + ends[byte - 1], spare, ends[byte] - ends[byte - 1], offset,
                       depth + 1);
}

int cilk_sort(struct cilk_record **records, size_t count, struct error *err)
{
    _Static_assert(2 * sizeof(struct slot) + sizeof *records <= CILK_SORTING_COST, "it is counted");
    struct slot *slots = array_new(count, sizeof *slots), *spare = array_new(count, sizeof *spare);
    const bool ok = slots && spare;
    if (ok) {
        for (size_t i = 0; i < count; i++)
            slots[i] = (struct slot){window_at(records[i], 0), records[i]};
        sort_slots(slots, spare, count, 0, 0);
        for (size_t i = 0; i < count; i++)
            records[i] = slots[i].record;
    }
    free(slots);
    free(spare);
    return ok ? 0 : FAIL_MEMORY(err);
}
