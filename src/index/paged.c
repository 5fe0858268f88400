#include "index/paged.h"

#include "base/varint.h"
#include "index/cache_draft.h"
#include "index/page_cache.h"

#include <assert.h>
#include <stdlib.h>

#define EXTENTS_OF_A_SIZE ((size_t)4)

enum {
    LARGEST_ITEM = 128,
    /* Even a full record takes the arrays that are hardly longer than their description. */
    TINY_ARRAY = 256,
    /* A body up to this size is verified when it is loaded, so that damage fails no request. */
    VERIFIED_AT_ONCE = 1 << 20
};

static size_t tail_count(const struct paged *array)
{
    return array->count - array->tail_first;
}

/* The page's extent has 2 to the power of this many pages. */
static unsigned extent_bits(size_t page)
{
    return bit_width(page / (2 * EXTENTS_OF_A_SIZE));
}

static size_t extent_of(size_t page)
{
    return extent_bits(page) * EXTENTS_OF_A_SIZE + (page >> extent_bits(page));
}

static size_t place_in_extent(size_t page)
{
    return page & (((size_t)1 << extent_bits(page)) - 1);
}

static size_t extent_count(const struct paged *array)
{
    return array->filed ? extent_of((array->filed - 1) / array->page_items) + 1 : 0;
}

static size_t page_stride(const struct paged *array)
{
    return (size_t)array->page_items * array->item_size + PAGE_CHECKSUM;
}

static uint64_t page_offset(const struct paged *array, size_t page)
{
    assert(array->extents);
    return array->extents[extent_of(page)] + place_in_extent(page) * page_stride(array);
}

void paged_release(struct paged *array)
{
    free(array->tail);
    free(array->extents);
    cache_let_go(array->file);
    *array = (struct paged){.item_size = array->item_size};
}

size_t paged_cost(const struct paged *array)
{
    return array->tail_capacity * array->item_size + extent_count(array) * sizeof(uint64_t) +
           (array->file ? array->file->cost / array->file->holders : 0);
}

static bool read_item(const struct paged *array, size_t index, void *out)
{
    const size_t number = index / array->page_items, first = number * array->page_items;
    const struct page page = {array->file->fd, array->file->serial, page_offset(array, number),
                              MIN(array->filed - first, array->page_items) * array->item_size};
    return page_cache_read(array->file->pages, &page, (index - first) * array->item_size, out,
                           array->item_size);
}

bool paged_get(const struct paged *array, size_t index, void *out)
{
    assert(index < array->count);
    if (index >= array->tail_first) {
        memcpy(out, array->tail + (index - array->tail_first) * array->item_size, array->item_size);
        return true;
    }
    if (read_item(array, index, out))
        return true;
    memset(out, 0, array->item_size);
    cache_report_damage(array->file);
    return false;
}

int paged_fail(struct error *err)
{
    return FAIL(err, ESTALE, "a file in the cache was damaged, and has been removed; try again");
}

/* Exactly this much room, or if that cannot be had, what there was. */
static bool resize_tail(struct paged *array, size_t capacity)
{
    char *tail = reallocarray(array->tail, capacity, array->item_size);
    if (tail) {
        array->tail = tail;
        array->tail_capacity = capacity;
    }
    return tail != NULL;
}

bool paged_append(struct paged *array, const void *item)
{
    assert(array->item_size && array->item_size <= LARGEST_ITEM);
    const size_t had = tail_count(array);
    if (had == array->tail_capacity && !resize_tail(array, had + had / 2 + 1))
        return false;
    memcpy(array->tail + had * array->item_size, item, array->item_size);
    array->count++;
    return true;
}

void paged_truncate(struct paged *array, size_t count)
{
    array->count = MIN(array->count, count);
    array->tail_first = MIN(array->tail_first, count);
    if (count == 0)
        paged_release(array);
}

/* Where the options make spans short, pages are too, so that small inputs have many of each. */
static uint16_t page_items_for(const struct paged *array, const struct cache_draft *draft)
{
    const size_t span = draft->env->options->span_size;
    const size_t size = span ? MIN(span + (size_t)2 * LARGEST_ITEM, LARGEST_PAGE) : LARGEST_PAGE;
    return (uint16_t)((size - PAGE_CHECKSUM) / array->item_size);
}

static bool add_extent(struct paged *array, struct cache_draft *draft, size_t page)
{
    const size_t count = extent_count(array);
    uint64_t *extents = reallocarray(array->extents, count + 1, sizeof *extents);
    if (!extents)
        return false;
    array->extents = extents;
    extents[count] = cache_draft_reserve(draft, page_stride(array) << extent_bits(page));
    return true;
}

/* Moves the tail's first `count` items into the next page. If that fails, they stay in memory. */
static bool write_page(struct paged *array, struct cache_draft *draft, size_t count)
{
    assert(count > 0 && count <= array->page_items);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a page holds an item, as asserted */
    const size_t page = array->filed / array->page_items, size = count * array->item_size;
    if (place_in_extent(page) == 0 && !add_extent(array, draft, page))
        return false;
    char bytes[LARGEST_PAGE];
    const uint64_t offset = page_offset(array, page);
    struct error ignored;
    page_seal(memcpy(bytes, array->tail, size), size, offset);
    if (cache_draft_write(draft, (struct str){bytes, size + PAGE_CHECKSUM}, offset, &ignored) < 0)
        return false;
    array->filed = array->tail_first += count;
    memmove(array->tail, array->tail + size, tail_count(array) * array->item_size);
    return true;
}

static bool can_extend(const struct paged *array, const struct held_file *file)
{
    return !array->file || (array->file == file && array->tail_first == array->filed &&
                            array->filed % array->page_items == 0);
}

/* Writes pages for as long as the tail has more than `kept` items. */
static void write_pages(struct paged *array, struct cache_draft *draft, size_t kept)
{
    struct error ignored;
    if (tail_count(array) <= kept || draft->failed)
        return;
    if (!array->file) {
        array->file = cache_share(cache_draft_file(draft, &ignored));
        array->page_items = page_items_for(array, draft);
    }
    while (array->file && tail_count(array) > kept &&
           write_page(array, draft, MIN(tail_count(array) - 1, array->page_items)))
        continue;
}

/* Leaves the array as if it had been made in this draft, and not sealed. */
static int copy_into(struct paged *array, struct cache_draft *draft, struct error *err)
{
    struct paged copy = {.item_size = array->item_size};
    const size_t page_items = page_items_for(array, draft);
    int result = 0;
    for (size_t i = 0; result == 0 && i < array->count; i++) {
        char item[LARGEST_ITEM];
        if (!paged_get(array, i, item))
            result = paged_fail(err);
        else if (!paged_append(&copy, item))
            result = FAIL_MEMORY(err);
        write_pages(&copy, draft, page_items);
    }
    if (result == 0) {
        const struct paged old = *array;
        *array = copy;
        copy = old;
    }
    paged_release(&copy);
    return result;
}

static int spill_down_to(struct paged *array, struct cache_draft *draft, size_t kept,
                         struct error *err)
{
    struct error ignored;
    const struct held_file *file = array->file ? cache_draft_file(draft, &ignored) : NULL;
    const bool in_place = array->file == file && tail_count(array) <= kept;
    if (!in_place && !can_extend(array, file) && copy_into(array, draft, err) < 0)
        return error_code(err);
    write_pages(array, draft, kept);
    return 0;
}

int paged_spill(struct paged *array, struct cache_draft *draft, struct error *err)
{
    const size_t page_items = page_items_for(array, draft);
    return tail_count(array) > page_items ? spill_down_to(array, draft, page_items, err) : 0;
}

int paged_seal(struct paged *array, struct cache_draft *draft, struct error *err)
{
    const size_t size = array->count * array->item_size;
    const bool stays = !array->file && array->count <= page_items_for(array, draft) &&
                       (array->resident || size <= TINY_ARRAY ||
                        atomic_fetch_add(&draft->resident, size) < ROOMY_RECORD);
    array->resident = stays;
    if (!stays && spill_down_to(array, draft, 1, err) < 0)
        return error_code(err);
    if (tail_count(array) && tail_count(array) < array->tail_capacity)
        resize_tail(array, tail_count(array));
    return 0;
}

/* The description of an array in a record. The extents' offsets and the tail follow. */
struct packed {
    uint32_t item_size, page_items;
    uint64_t filed, tail_first, tail_count;
};

void paged_pack(struct paged *array, struct cache_draft *draft, struct buf *out)
{
    struct error ignored;
    out->failed |= paged_seal(array, draft, &ignored) < 0;
    const struct packed packed = {array->item_size, array->page_items, array->filed,
                                  array->tail_first, tail_count(array)};
    buf_add(out, &packed, sizeof packed);
    if (array->filed)
        buf_add(out, array->extents, extent_count(array) * sizeof *array->extents);
    if (tail_count(array))
        buf_add(out, array->tail, tail_count(array) * array->item_size);
}

static bool is_sound(const struct packed *packed, size_t record_left, uint64_t body_size)
{
    const uint64_t item_size = packed->item_size;
    return item_size && item_size <= LARGEST_ITEM && packed->tail_first <= packed->filed &&
           packed->tail_count <= record_left / item_size &&
           packed->filed <= body_size / item_size && (packed->page_items || !packed->filed) &&
           packed->page_items * item_size <= LARGEST_PAGE - PAGE_CHECKSUM;
}

static void unpack_pages(struct paged *array, struct unpacker *in, struct held_file *file)
{
    array->file = cache_share(file);
    array->extents = array_new(extent_count(array), sizeof *array->extents);
    in->failed |= !array->extents;
    if (array->extents)
        unpack(in, array->extents, extent_count(array) * sizeof *array->extents);
    char item[LARGEST_ITEM];
    for (size_t i = 0; !in->failed && file->body_size <= VERIFIED_AT_ONCE && i < array->filed;
         i += array->page_items)
        in->failed = !read_item(array, i, item);
}

void paged_unpack(struct paged *array, struct unpacker *in, struct held_file *file)
{
    assert(array->count == 0);
    struct packed packed;
    unpack(in, &packed, sizeof packed);
    in->failed = in->failed || (array->item_size && array->item_size != packed.item_size) ||
                 !is_sound(&packed, in->rest.size, file->body_size);
    if (in->failed)
        return;
    *array = (struct paged){.count = packed.tail_first + packed.tail_count,
                            .item_size = packed.item_size,
                            .page_items = (uint16_t)packed.page_items,
                            .tail_first = packed.tail_first,
                            .filed = packed.filed};
    if (array->filed)
        unpack_pages(array, in, file);
    in->failed = in->failed || (packed.tail_count && !resize_tail(array, packed.tail_count));
    if (!in->failed && packed.tail_count)
        unpack(in, array->tail, packed.tail_count * array->item_size);
    if (in->failed)
        paged_release(array);
}
