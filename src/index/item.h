/* What ordering needs to know of a record. */
#ifndef RANKFS_INDEX_ITEM_H
#define RANKFS_INDEX_ITEM_H

#include <stddef.h>
#include <stdint.h>

struct item {
    int64_t key;
    uint32_t offset, size; /* of its bytes; an offset in a stream is modulo 2^32 */
};

/* A zeroed one is empty. It is an ARRAY. */
struct item_list {
    struct item *items;
    size_t count, capacity;
};

#endif
