/* Numbers distinct strings 0, 1, 2, ... in order of arrival. Not thread-safe while it changes. */
#ifndef RANKFS_BASE_STRTAB_H
#define RANKFS_BASE_STRTAB_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buf.h"

#include <assert.h>

#define STRTAB_NONE UINT32_MAX

/* A zeroed one is empty. */
struct strtab {
    ARRAY(struct str) strings; /* by id; the bytes are terminated, and never move */
    uint64_t *slots;           /* half of a string's hash above its id + 1; 0 is free */
    size_t slot_count;
    struct arena arena;
};

uint32_t strtab_add(struct strtab *table, struct str s);        /* STRTAB_NONE without memory */
uint32_t strtab_find(const struct strtab *table, struct str s); /* STRTAB_NONE if absent */

static inline struct str strtab_get(const struct strtab *table, uint32_t id)
{
    assert(id < table->strings.count);
    return table->strings.items[id];
}

static inline uint32_t strtab_count(const struct strtab *table)
{
    return (uint32_t)table->strings.count;
}

size_t strtab_cost(const struct strtab *table);
void strtab_pack(const struct strtab *table, struct buf *out);
/* Into an empty table. Lack of memory fails `in`, as damage does. */
void strtab_unpack(struct strtab *table, struct unpacker *in);
void strtab_clear(struct strtab *table); /* keeps the memory */
void strtab_release(struct strtab *table);

#endif
