#include "symbols/lookup.h"

#include <assert.h>
#include <stdlib.h>

void lookup_init(struct lookup *lookup, const uint64_t *addresses, size_t count)
{
    for (size_t i = 1; i < count; i++)
        assert(addresses[i - 1] < addresses[i]);
    *lookup = (struct lookup){addresses, array_new(count, sizeof *lookup->answers), count};
    lookup->failed = !lookup->answers;
    lookup_string(lookup, STR(""));
}

void lookup_release(struct lookup *lookup)
{
    free(lookup->answers);
    free(lookup->routines.items);
    strtab_release(&lookup->strings);
    problems_release(&lookup->problems);
    *lookup = (struct lookup){0};
}

size_t lookup_seek(const struct lookup *lookup, uint64_t address)
{
    size_t at;
    BISECT(at, lookup->count, lookup->addresses[at] < address);
    return at;
}

uint32_t lookup_string(struct lookup *lookup, struct str text)
{
    const uint32_t id = strtab_add(&lookup->strings, text);
    lookup->failed |= id == STRTAB_NONE;
    return lookup->failed ? 0 : id;
}

uint32_t lookup_add_routine(struct lookup *lookup, struct routine routine)
{
    assert(routine.host <= lookup->routines.count);
    lookup->failed |= !ARRAY_PUSH(&lookup->routines, routine);
    return lookup->failed ? 0 : (uint32_t)lookup->routines.count;
}
