/*
 * The pages that were last read from files of the cache, in a fixed amount of memory. Thread-safe.
 *
 * A page is some data and then its checksum, which also covers the page's place in its file.
 * Callers get copies of a few bytes each, so nothing is pinned, and a hit costs one short lock.
 * That is why this is no memo.
 */
#ifndef RANKFS_INDEX_PAGE_CACHE_H
#define RANKFS_INDEX_PAGE_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LARGEST_PAGE = 4096, /* with its checksum */
    PAGE_CHECKSUM = sizeof(uint64_t)
};

struct page {
    int fd;
    uint64_t serial; /* stands for the file behind `fd`, and for no other in this process */
    uint64_t offset;
    size_t size; /* of the data */
};

/* NULL if memory is out. */
struct page_cache *page_cache_new(size_t budget);
void page_cache_free(struct page_cache *pages);

/* Copies `size` bytes from `at` in the page. False if the page is unreadable or damaged. */
bool page_cache_read(struct page_cache *pages, const struct page *page, size_t at, void *out,
                     size_t size);

/* Writes the checksum behind `size` bytes of data that will lie at `offset`. */
void page_seal(char *bytes, size_t size, uint64_t offset);

#endif
