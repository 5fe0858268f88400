#include "base/strtab.h"

#include "base/hash.h"

#include <assert.h>
#include <stdlib.h>

static uint32_t hash_of(struct str s)
{
    return (uint32_t)hash_bytes(0, s.data, s.size);
}

static uint64_t *probe(const struct strtab *table, struct str s, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot || (*slot >> 32 == hash && str_equal(strtab_get(table, (uint32_t)*slot - 1), s)))
            return slot;
    }
}

static bool grow(struct strtab *table)
{
    const size_t count = table->slot_count ? table->slot_count * 2 : 32;
    uint64_t *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (size_t i = 0; i < table->slot_count; i++) {
        if (!table->slots[i])
            continue;
        size_t at = table->slots[i] >> 32;
        while (slots[at & (count - 1)])
            at++;
        slots[at & (count - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

uint32_t strtab_add(struct strtab *table, struct str s)
{
    if (table->strings.count >= table->slot_count / 2 && !grow(table))
        return STRTAB_NONE;
    const uint32_t hash = hash_of(s);
    uint64_t *slot = probe(table, s, hash);
    if (!*slot) {
        const char *copy = arena_copy(&table->arena, s);
        if (!copy || !ARRAY_PUSH(&table->strings, (struct str){copy, s.size}))
            return STRTAB_NONE;
        *slot = (uint64_t)hash << 32 | table->strings.count;
    }
    return (uint32_t)*slot - 1;
}

uint32_t strtab_find(const struct strtab *table, struct str s)
{
    return table->slot_count ? (uint32_t)*probe(table, s, hash_of(s)) - 1 : STRTAB_NONE;
}

size_t strtab_cost(const struct strtab *table)
{
    return table->arena.cost + table->slot_count * sizeof *table->slots +
           table->strings.capacity * sizeof *table->strings.items;
}

void strtab_pack(const struct strtab *table, struct buf *out)
{
    pack_u64(out, table->strings.count);
    for (size_t i = 0; i < table->strings.count; i++)
        pack_bytes(out, table->strings.items[i].data, table->strings.items[i].size);
}

void strtab_unpack(struct strtab *table, struct unpacker *in)
{
    assert(table->strings.count == 0);
    const size_t count = unpack_count(in, sizeof(uint64_t));
    for (size_t i = 0; i < count && !in->failed; i++)
        if (strtab_add(table, unpack_bytes(in)) != i)
            in->failed = true;
}

void strtab_clear(struct strtab *table)
{
    if (table->strings.count)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->strings.count = 0;
    arena_clear(&table->arena);
}

void strtab_release(struct strtab *table)
{
    free(table->strings.items);
    free(table->slots);
    arena_release(&table->arena);
    *table = (struct strtab){0};
}
