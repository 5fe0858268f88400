#include "base/array.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool array_grow(void *items_pointer, size_t *capacity, size_t count, size_t more, size_t item_size)
{
    assert(count <= *capacity);
    const size_t most = PTRDIFF_MAX / 2 / item_size;
    if (count > most || more > most - count)
        return false;
    const size_t wanted = MAX(MAX(count + more, *capacity + *capacity / 2), 8);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, wanted * item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return true;
}

void *array_new(size_t count, size_t item_size)
{
    return calloc(count ? count : 1, item_size);
}

void array_map_pages(void *items, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    const size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)items % page;
    if (size >= skipped + page)
        madvise((char *)items + skipped, (size - skipped) / page * page, MADV_POPULATE_WRITE);
#else
    (void)items, (void)size;
#endif
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
