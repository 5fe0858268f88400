#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* Blocks of many megabytes are filled at once. Page by page, that costs as much as merging. */
static void prefer_huge_pages(char *memory, size_t size)
{
    const size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= 2 * HUGE_PAGE)
        madvise(memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

bool array_grow(void *items_pointer, size_t *capacity, size_t count, size_t more, size_t item_size)
{
    const size_t most = PTRDIFF_MAX / 2 / item_size;
    if (count > most || more > most - count)
        return false;
    const size_t wanted = MAX(MAX(count + more, *capacity + *capacity / 2), 8);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, wanted * item_size);
    if (!items)
        return false;
    prefer_huge_pages(items, wanted * item_size);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return true;
}

void *array_new(size_t count, size_t item_size)
{
    return calloc(count ? count : 1, item_size);
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
