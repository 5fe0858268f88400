#include "base/ranges.h"

#include <assert.h>
#include <stdlib.h>

/* The first range that ends at or after `value`. */
static size_t first_reaching(const struct ranges *ranges, uint32_t value)
{
    size_t at;
    BISECT(at, ranges->count, ranges->items[at].last < value);
    return at;
}

bool ranges_add(struct ranges *ranges, uint32_t first, uint32_t last)
{
    assert(first <= last);
    if (!ARRAY_RESERVE(ranges, 1))
        return false;
    const size_t start = first_reaching(ranges, first ? first - 1 : 0);
    size_t end = start;
    for (; end < ranges->count && ranges->items[end].first <= (uint64_t)last + 1; end++) {
        first = MIN(first, ranges->items[end].first);
        last = MAX(last, ranges->items[end].last);
    }
    memmove(&ranges->items[start + 1], &ranges->items[end],
            (ranges->count - end) * sizeof *ranges->items);
    ranges->items[start] = (struct range){first, last};
    ranges->count = start + 1 + (ranges->count - end);
    return true;
}

bool ranges_contain(const struct ranges *ranges, uint32_t value)
{
    const size_t at = first_reaching(ranges, value);
    return at < ranges->count && ranges->items[at].first <= value;
}

bool ranges_equal(const struct ranges *a, const struct ranges *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

uint64_t ranges_size(const struct ranges *ranges)
{
    uint64_t size = 0;
    for (size_t i = 0; i < ranges->count; i++)
        size += (uint64_t)ranges->items[i].last - ranges->items[i].first + 1;
    return size;
}

bool ranges_join(struct ranges *ranges, const struct ranges *more)
{
    bool enough = true;
    for (size_t i = 0; enough && i < more->count; i++)
        enough = ranges_add(ranges, more->items[i].first, more->items[i].last);
    return enough;
}

bool ranges_gaps(const struct ranges *present, uint32_t end, struct ranges *gaps)
{
    assert(present != gaps);
    uint64_t next = 0;
    for (size_t i = 0; i < present->count; i++) {
        const struct range range = present->items[i];
        if (next < range.first && !ranges_add(gaps, (uint32_t)next, range.first - 1))
            return false;
        next = range.last + UINT64_C(1);
    }
    return next >= end || ranges_add(gaps, (uint32_t)next, end - 1);
}

int ranges_parse(struct ranges *ranges, struct str text, struct error *err)
{
    bool valid;
    do {
        uint64_t first = 0;
        valid = str_take_u64(&text, &first);
        uint64_t last = first;
        if (valid && str_take(&text, "-"))
            valid = str_take_u64(&text, &last);
        valid = valid && first <= last && last <= UINT32_MAX;
        if (valid && !ranges_add(ranges, (uint32_t)first, (uint32_t)last))
            return FAIL_MEMORY(err);
    } while (valid && str_take(&text, ","));
    if (!valid || text.size)
        return FAIL(err, EINVAL, "expected numbers and rising ranges, like 0-3,8");
    return 0;
}

void ranges_format(const struct ranges *ranges, struct buf *out)
{
    for (size_t i = 0; i < ranges->count; i++) {
        if (i)
            buf_char(out, ',');
        buf_u64(out, ranges->items[i].first);
        if (ranges->items[i].last != ranges->items[i].first) {
            buf_char(out, '-');
            buf_u64(out, ranges->items[i].last);
        }
    }
}

void ranges_release(struct ranges *ranges)
{
    free(ranges->items);
    *ranges = (struct ranges){0};
}
