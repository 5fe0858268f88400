#include "analysis/causes/sites.h"

#include <stdlib.h>

bool sites_init(struct sites *sites, const struct trace *trace)
{
    *sites = (struct sites){.trace = trace};
    for (uint32_t id = SITE_ROOT; id <= SITE_WAITING; id++)
        if (!ARRAY_PUSH(sites, (struct site){id, SITE_ROOT, STRTAB_NONE, id, STRTAB_NONE,
                                             STRTAB_NONE, STRTAB_NONE}))
            return false;
    return true;
}

void sites_release(struct sites *sites)
{
    free(sites->items);
    map_release(&sites->paths);
    map_release(&sites->gaps);
    map_release(&sites->namesakes);
}

size_t sites_cost(const struct sites *sites)
{
    return sites->capacity * sizeof *sites->items +
           (sites->paths.capacity + sites->gaps.capacity + sites->namesakes.capacity) *
               sizeof(struct map_slot);
}

static uint32_t add(struct sites *sites, struct map *map, uint64_t key, struct site site)
{
    uint64_t *id = map_put(map, key);
    if (!id || !ARRAY_PUSH(sites, site))
        return NO_SITE;
    *id = sites->count - 1;
    return (uint32_t)*id;
}

static bool is_own(struct call_type call)
{
    return call.kind == CALL_WORK && call.paradigm == PARADIGM_NONE;
}

/* A tracer's outermost call stands for the program, and only those within it for the tracer. */
static enum site_role role_of(struct call_type call, uint32_t parent)
{
    if (call_communicates(call.kind))
        return ROLE_COMMUNICATION;
    const bool is_overhead = call.kind == CALL_TRACER_OVERHEAD && parent != SITE_ROOT;
    return is_overhead || call.kind == CALL_TRACER_PAUSE ? ROLE_TRACER : ROLE_WORK;
}

uint32_t sites_call(struct sites *sites, uint32_t parent, uint32_t name)
{
    const uint64_t key = (uint64_t)parent << 32 | name;
    const uint64_t *known = map_find(&sites->paths, key);
    if (known)
        return (uint32_t)*known;
    const struct site outer = sites->items[parent];
    if (outer.role == ROLE_COMMUNICATION || sites->count == MOST_SITES)
        return parent;
    uint64_t *namesake = map_put(&sites->namesakes, name);
    if (!namesake)
        return NO_SITE;
    *namesake = *namesake ? *namesake : sites->count;
    const struct call_type call = trace_call(sites->trace, name);
    return add(sites, &sites->paths, key,
               (struct site){(uint32_t)sites->count, parent, name, (uint32_t)*namesake,
                             is_own(call) ? name : outer.function, STRTAB_NONE, STRTAB_NONE,
                             role_of(call, parent)});
}

uint32_t sites_gap(struct sites *sites, uint32_t previous, uint32_t next_name)
{
    const uint64_t key = (uint64_t)previous << 32 | next_name;
    const uint64_t *known = map_find(&sites->gaps, key);
    if (known)
        return (uint32_t)*known;
    struct site gap = sites->items[sites->items[previous].parent];
    gap.after = sites->items[previous].name;
    gap.before = next_name;
    return sites->count == MOST_SITES ? gap.path : add(sites, &sites->gaps, key, gap);
}

void sites_format(const struct sites *sites, uint32_t site, struct buf *out)
{
    const struct site *const items = sites->items;
    size_t size = 0;
    for (uint32_t at = items[site].path; at != SITE_ROOT; at = items[at].parent)
        size += strtab_get(&sites->trace->names, items[at].name).size + 1;
    char *const room = size ? buf_room(out, size) : NULL;
    if (!room)
        return;
    out->size += size - 1;
    for (uint32_t at = items[site].path; at != SITE_ROOT; at = items[at].parent) {
        const struct str name = strtab_get(&sites->trace->names, items[at].name);
        room[--size] = ';';
        size -= name.size;
        memcpy(room + size, name.data, name.size);
    }
}
