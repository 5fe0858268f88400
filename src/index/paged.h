/*
 * An array that grows at its end, and need not be in memory. All that a run has for each span is
 * kept in these: the spans, the checkpoints of calls, and the sizes.
 *
 * The items lie in pages in the body of a cache file, and are read through the page cache. Only the
 * last few, the tail, are in memory. Arrays that grow side by side each reserve extents of pages.
 * These double from time to time, so an array has few of them, and little room stays unused:
 *
 *     [0] [1] ... [7] [8 9] [10 11] [12 13] [14 15] [16 17 18 19] ...      tail
 *
 * To make one, append items and call paged_spill after each; then paged_pack it into the record of
 * the same draft. A short array is all tail. So is any array if there is no disk space.
 *
 * Any number of threads may read an array. Only its maker changes it, before sharing it.
 */
#ifndef RANKFS_INDEX_PAGED_H
#define RANKFS_INDEX_PAGED_H

#include "base/buf.h"

struct cache_draft;
struct held_file;

/* Arrays shorter than a page stay in a record up to this many bytes: one read serves them all. */
#define ROOMY_RECORD ((size_t)2 << 20)

/* Begin with PAGED_ARRAY, and end with paged_release. */
struct paged {
    size_t count;
    size_t tail_first; /* the first item that is in memory */
    uint32_t item_size;

    /* Private: */
    uint16_t page_items;
    bool resident; /* it has been counted as one that stays in the record */
    size_t tail_capacity;
    char *tail;
    size_t filed; /* items in the pages; after a truncation, more than `tail_first` */
    struct held_file *file;
    uint64_t *extents;
};

#define PAGED_ARRAY(type) ((struct paged){.item_size = sizeof(type)})

/* Leaves it empty and usable. */
void paged_release(struct paged *array);
size_t paged_cost(const struct paged *array);

/*
 * Copies an item. False, with `out` zeroed, if its page is damaged. The cache then starts a new
 * epoch, and paged_fail says so. The last item is in memory, unless the array was truncated.
 */
bool paged_get(const struct paged *array, size_t index, void *out);
int paged_fail(struct error *err);

/* False if memory is out. */
bool paged_append(struct paged *array, const void *item);
void paged_truncate(struct paged *array, size_t count);

/*
 * Moves the tail's whole pages into the draft. Pages in another file are copied first; that alone
 * can fail, as paged_get and paged_append do.
 */
int paged_spill(struct paged *array, struct cache_draft *draft, struct error *err);
/* The same for all but the last item: for an array that is complete while others still grow. */
int paged_seal(struct paged *array, struct cache_draft *draft, struct error *err);

/* Seals it, and appends what paged_unpack needs. A failure sticks to `out`. */
void paged_pack(struct paged *array, struct cache_draft *draft, struct buf *out);
/* Fills an empty array. `file` has the record that `in` reads. An item size of 0 accepts any. */
void paged_unpack(struct paged *array, struct unpacker *in, struct held_file *file);

#endif
