#include "formats/tau/ranks.h"

void tau_name_ranks(const struct ranges *ranks, size_t most, struct buf *out)
{
    const bool one = ranks->count == 1 && ranks->items[0].first == ranks->items[0].last;
    buf_text(out, one ? "rank " : "ranks ");
    ranges_format(&(struct ranges){ranks->items, MIN(ranks->count, most)}, out);
    if (ranks->count > most)
        buf_text(out, " and more");
}
