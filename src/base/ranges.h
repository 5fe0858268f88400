/* Sets of numbers that are written like "0-3,8". */
#ifndef RANKFS_BASE_RANGES_H
#define RANKFS_BASE_RANGES_H

#include "base/array.h"
#include "base/buf.h"

struct range {
    uint32_t first, last;
};

/* Ascending, with gaps between them. A zeroed one is empty. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

/* Fastest in ascending order. False if memory is out. */
bool ranges_add(struct ranges *ranges, uint32_t first, uint32_t last);
bool ranges_contain(const struct ranges *ranges, uint32_t value);
bool ranges_equal(const struct ranges *a, const struct ranges *b);
uint64_t ranges_size(const struct ranges *ranges); /* how many numbers it holds */

/* Adds all of `more`. False if memory is out. */
bool ranges_join(struct ranges *ranges, const struct ranges *more);
/* Adds to `gaps` the numbers that are not in `present`: up to its highest, and all below `end`. */
bool ranges_gaps(const struct ranges *present, uint32_t end, struct ranges *gaps);
int ranges_parse(struct ranges *ranges, struct str text, struct error *err);
void ranges_format(const struct ranges *ranges, struct buf *out);
void ranges_release(struct ranges *ranges);

#endif
