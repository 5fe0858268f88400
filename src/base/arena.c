#include "base/arena.h"

#include "base/array.h"
#include "base/buf.h"

#include <assert.h>
#include <stdlib.h>

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, size;
    char bytes[];
};

static_assert(offsetof(struct arena_chunk, bytes) % 8 == 0, "allocations are aligned to 8 bytes");

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    size = (size + 7) & ~(size_t)7;
    struct arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->size - chunk->used < size) {
        const size_t room = MAX(size, MIN(MAX(arena->cost, 232), 1U << 20));
        chunk = malloc(sizeof *chunk + room);
        if (!chunk)
            return NULL;
        *chunk = (struct arena_chunk){.next = arena->chunks, .size = room};
        arena->chunks = chunk;
        arena->cost += sizeof *chunk + room;
    }
    chunk->used += size;
    return memset(chunk->bytes + chunk->used - size, 0, size);
}

char *arena_copy(struct arena *arena, struct str s)
{
    char *copy = arena_alloc(arena, s.size + 1);
    return copy && s.size ? memcpy(copy, s.data, s.size) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    char *copy = text.failed ? NULL : arena_copy(arena, buf_str(&text));
    buf_release(&text);
    return copy;
}

void arena_clear(struct arena *arena)
{
    struct arena_chunk *kept = arena->chunks;
    if (!kept)
        return;
    arena_release(&(struct arena){.chunks = kept->next});
    *kept = (struct arena_chunk){.size = kept->size};
    arena->cost = sizeof *kept + kept->size;
}

void arena_release(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *arena = (struct arena){0};
}
