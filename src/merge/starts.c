#include "merge/starts.h"

#include "base/array.h"

#include <string.h>

enum {
    NEAR = 64 /* in blocks: where the reader's other requests may be */
};

int starts_add(struct starts *starts, struct block_start start, struct error *err)
{
    size_t at;
    BISECT(at, starts->count, starts->items[at].block < start.block);
    const bool known = at < starts->count && starts->items[at].block == start.block;
    if (known ? starts->items[at].offset != start.offset
              : (at && starts->items[at - 1].offset > start.offset) ||
                    (at < starts->count && starts->items[at].offset < start.offset))
        return FAIL(err, EIO, "a block's size is not what was measured; clear the cache");
    if (known)
        return 0;
    if (!ARRAY_RESERVE(starts, 1))
        return FAIL_MEMORY(err);
    memmove(starts->items + at + 1, starts->items + at, (starts->count++ - at) * sizeof start);
    starts->items[at] = start;
    return 0;
}

void starts_thin(struct starts *starts, size_t block)
{
    if (starts->count < MOST_STARTS)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < starts->count; i++) {
        const size_t own = starts->items[i].block;
        if (i % 2 || i + 1 == starts->count || MAX(own, block) - MIN(own, block) < NEAR)
            starts->items[kept++] = starts->items[i];
    }
    starts->count = kept;
}

struct bracket starts_bracket(const struct starts *starts, uint64_t offset)
{
    size_t at;
    BISECT(at, starts->count, starts->items[at].offset <= offset);
    return (struct bracket){at ? starts->items[at - 1] : (struct block_start){0},
                            at < starts->count ? starts->items[at].block : SIZE_MAX};
}
