/*
 * A list of records that need not fit in memory. It is appended to, sealed, and then read by any
 * number of threads, each through a reader of its own that holds one block.
 */
#ifndef RANKFS_FORMATS_CILK_STORE_H
#define RANKFS_FORMATS_CILK_STORE_H

#include "base/scratch.h"
#include "formats/cilk/record.h"

enum {
    CILK_BLOCK_SIZE = 16 << 10,
    CILK_READER_COST = 4 * CILK_BLOCK_SIZE
};

/* A place between two records. */
struct cilk_boundary {
    size_t index;
    uint64_t offset;
};

/* A zeroed one is empty. */
struct cilk_store {
    size_t count;
    struct scratch bytes; /* set its `room` to keep more records in memory */

    /* Private: */
    ARRAY(struct cilk_boundary) block_ends;
    struct buf open; /* the block that is being filled */
};

int cilk_store_add(struct cilk_store *store, const struct cilk_record *record, struct error *err);
/* Makes all that was added readable. More may be added afterwards, while nobody reads. */
int cilk_store_seal(struct cilk_store *store, struct error *err);
size_t cilk_store_cost(const struct cilk_store *store);
void cilk_store_release(struct cilk_store *store);

/* Zero it, and use it for one store. After a failure each record is a Sync of worker 0. */
struct cilk_reader {
    size_t first;
    ARRAY(struct cilk_record) records;
    struct buf bytes;
    int result;
    struct error err;
};

/* The result is valid until the reader's next use. */
const struct cilk_record *cilk_store_at(const struct cilk_store *store, struct cilk_reader *reader,
                                        size_t index);

/* Frees it, and fails if a read has. */
int cilk_reader_close(struct cilk_reader *reader, struct error *err);

#endif
