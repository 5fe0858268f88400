#include "index/page_cache.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/io.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    WAYS = 4,
    FEWEST_SETS = 8,
    MOST_SETS = 2048
};

struct cached_page {
    uint64_t serial, offset;
    size_t size;
    char data[LARGEST_PAGE];
};

/* Each page can be in one set only. */
struct set {
    pthread_mutex_t lock;
    struct cached_page *ways[WAYS]; /* owned; the last used first, and NULLs at the end */
};

struct page_cache {
    size_t count;
    struct set sets[];
};

struct page_cache *page_cache_new(size_t budget)
{
    const size_t count = MIN(MAX(budget / WAYS / LARGEST_PAGE, FEWEST_SETS), MOST_SETS);
    struct page_cache *pages = calloc(1, sizeof *pages + count * sizeof *pages->sets);
    if (!pages)
        return NULL;
    pages->count = count;
    for (size_t i = 0; i < count; i++)
        pthread_mutex_init(&pages->sets[i].lock, NULL);
    return pages;
}

void page_cache_free(struct page_cache *pages)
{
    for (size_t i = 0; pages && i < pages->count; i++) {
        for (size_t way = 0; way < WAYS; way++)
            free(pages->sets[i].ways[way]);
        pthread_mutex_destroy(&pages->sets[i].lock);
    }
    free(pages);
}

void page_seal(char *bytes, size_t size, uint64_t offset)
{
    const uint64_t checksum = hash_bytes(offset, bytes, size);
    memcpy(bytes + size, &checksum, sizeof checksum);
}

static bool load(const struct page *page, char bytes[static LARGEST_PAGE])
{
    const size_t size = page->size + PAGE_CHECKSUM;
    if (read_at(page->fd, bytes, size, page->offset) != (ssize_t)size)
        return false;
    const uint64_t checksum = hash_bytes(page->offset, bytes, page->size);
    return memcmp(bytes + page->size, &checksum, sizeof checksum) == 0;
}

static bool holds(const struct cached_page *cached, const struct page *page)
{
    return cached && cached->offset == page->offset && cached->serial == page->serial &&
           cached->size == page->size;
}

/* Moves the page to the front, or else the one that it should replace, which may be NULL. */
static struct cached_page *use(struct set *set, const struct page *page)
{
    struct cached_page *moving = set->ways[0];
    for (size_t way = 1; way < WAYS && moving && !holds(moving, page); way++) {
        struct cached_page *const next = set->ways[way];
        set->ways[way] = moving;
        moving = next;
    }
    return set->ways[0] = moving;
}

bool page_cache_read(struct page_cache *pages, const struct page *page, size_t at, void *out,
                     size_t size)
{
    assert(page->size <= LARGEST_PAGE - PAGE_CHECKSUM && at + size <= page->size);
    const uint64_t mixed = (page->offset + (page->serial << 40)) * 0x9e3779b97f4a7c15 >> 32;
    struct set *set = &pages->sets[mixed * pages->count >> 32];
    pthread_mutex_lock(&set->lock);
    struct cached_page *cached = use(set, page), spare;
    bool found = holds(cached, page);
    if (!found) {
        if (!cached)
            set->ways[0] = malloc(sizeof *cached);
        cached = set->ways[0] ? set->ways[0] : &spare;
        found = load(page, cached->data);
        cached->serial = page->serial;
        cached->offset = page->offset;
        cached->size = found ? page->size : 0;
    }
    if (found)
        memcpy(out, cached->data + at, size);
    pthread_mutex_unlock(&set->lock);
    return found;
}
