/* Where some of a file's blocks start. Not thread-safe. */
#ifndef RANKFS_MERGE_STARTS_H
#define RANKFS_MERGE_STARTS_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define MOST_STARTS ((size_t)1024) /* after starts_thin */

struct block_start {
    size_t block;
    uint64_t offset;
};

/* A zeroed one knows only that block 0 starts at 0. Release it with free(starts.items). */
struct starts {
    struct block_start *items; /* in order */
    size_t count, capacity;
};

/* Every way to a block's start must give the same answer, or the file would not be one file. */
int starts_add(struct starts *starts, struct block_start start, struct error *err);

/* Bounds the memory: forgets half of a great many, but not the last one, or those near `block`. */
void starts_thin(struct starts *starts, size_t block);

/* The known starts that are nearest to an offset. */
struct bracket {
    struct block_start low; /* at or before it */
    size_t high;            /* the block after it, or SIZE_MAX */
};

struct bracket starts_bracket(const struct starts *starts, uint64_t offset);

#endif
