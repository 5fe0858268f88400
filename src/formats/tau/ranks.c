#include "formats/tau/ranks.h"

bool tau_missing_ranks(const struct ranges *present, uint32_t end, struct ranges *missing)
{
    uint64_t next = 0;
    for (size_t i = 0; i < present->count; i++) {
        const struct range range = present->items[i];
        if (next < range.first && !ranges_add(missing, (uint32_t)next, range.first - 1))
            return false;
        next = range.last + UINT64_C(1);
    }
    return next >= end || ranges_add(missing, (uint32_t)next, end - 1);
}

void tau_name_ranks(const struct ranges *ranks, size_t most, struct buf *out)
{
    const bool one = ranks->count == 1 && ranks->items[0].first == ranks->items[0].last;
    buf_text(out, one ? "rank " : "ranks ");
    ranges_format(&(struct ranges){ranks->items, MIN(ranks->count, most)}, out);
    if (ranks->count > most)
        buf_text(out, " and more");
}
