/*
 * A file that is made from a model, but may be too long to hold. It is rendered a page at a time,
 * and the pages are kept with the blocks.
 *
 * Its source consists of numbered parts, such as rows, and a page is a run of them. To learn where
 * the pages end, all are rendered once when the file is opened; a file of one page just keeps it.
 * A source that can work out where its bytes lie says so instead, and nothing is rendered ahead.
 */
#ifndef RANKFS_MERGE_PAGER_H
#define RANKFS_MERGE_PAGER_H

#include "merge/content.h"
#include "run/env.h"

#define NO_MORE_PAGES UINT64_MAX

enum {
    PAGE_BYTES = 128 << 10
};

/* When to end a page. */
static inline bool page_is_full(const struct buf *page)
{
    return page->size >= PAGE_BYTES || page->failed;
}

struct pages {
    void *source; /* owned; NULL if there was no memory for it */
    /*
     * Renders into the empty `out` the page that begins with part `*next`: the same each time, and
     * on any thread. It sets `*next` to the part that the next page begins with. After the last
     * page that is NO_MORE_PAGES, unless there is `locate`. The caller checks `out` for memory.
     */
    int (*render)(void *source, uint64_t *next, struct buf *out, struct error *err);
    void (*release)(void *source);

    /* Optional: the part that begins a page with byte `*offset`, which becomes an offset in it. */
    uint64_t (*locate)(const void *source, uint64_t *offset);
    uint64_t size, fingerprint; /* only with `locate` */
    size_t cost;                /* of the source */
};

/* Takes over the source, also on failure. */
struct content *pager_open(struct env *env, struct pages pages, struct error *err);

#endif
