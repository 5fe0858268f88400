/* Many small allocations that are freed together and never move. Not thread-safe. */
#ifndef RANKFS_BASE_ARENA_H
#define RANKFS_BASE_ARENA_H

#include "base/error.h"
#include "base/str.h"

/* A zeroed one is empty. */
struct arena {
    struct arena_chunk *chunks;
    size_t cost; /* bytes taken from malloc */
};

/* Each returns NULL if memory is out. */
void *arena_alloc(struct arena *arena, size_t size); /* zeroed, and aligned to 8 bytes */
char *arena_copy(struct arena *arena, struct str s); /* terminated */
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

void arena_clear(struct arena *arena); /* empties it, and keeps the newest chunk */
void arena_release(struct arena *arena);

#endif
