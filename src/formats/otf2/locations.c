/* From locations to workers. */
#include "formats/otf2/definitions.h"

/* Drops repeated locations, and maps each id to its index + 1. False if memory is out. */
static bool index_locations(struct definitions *all, struct map *places)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->locations.count; i++) {
        uint64_t *place = map_put(places, all->locations.items[i].id);
        if (!place)
            return false;
        if (!*place) {
            all->locations.items[kept++] = all->locations.items[i];
            *place = kept;
        }
    }
    all->locations.count = kept;
    return true;
}

static bool is_location_file(const struct run_input *input, enum otf2_role wanted, uint64_t *id)
{
    enum otf2_role role;
    return input->role == wanted && otf2_parse_location_file(path_base(input->name), id, &role);
}

/* Events whose location is not defined are still shown. */
static bool attach_events(struct definitions *all, const struct run *run, struct map *places)
{
    for (size_t i = 0; i < run->input_count; i++) {
        uint64_t id;
        if (!is_location_file(&run->inputs[i], OTF2_ROLE_EVENTS, &id))
            continue;
        uint64_t *place = map_put(places, id);
        if (!place ||
            (!*place && !ARRAY_PUSH(&all->locations, (struct location){id, NO_ID, NO_ID})))
            return false;
        if (!*place)
            *place = all->locations.count;
        all->locations.items[*place - 1].events = &run->inputs[i];
    }
    return true;
}

static void attach_definitions(struct definitions *all, const struct run *run,
                               const struct map *places)
{
    for (size_t i = 0; i < run->input_count; i++) {
        uint64_t id;
        if (!is_location_file(&run->inputs[i], OTF2_ROLE_LOCAL_DEFINITIONS, &id))
            continue;
        const uint64_t *place = map_find(places, id);
        if (place)
            all->locations.items[*place - 1].definitions = &run->inputs[i];
    }
}

/* A device's locations belong to the process that drives it. */
static uint32_t process_of(const struct definitions *all, const struct location *location)
{
    const uint64_t creator = defined(&all->creators, location->process);
    return creator == NO_ID ? location->process : (uint32_t)creator;
}

static int by_process(const void *left, const void *right)
{
    const struct location *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process) : COMPARE(a->id, b->id);
}

static int by_rank(const void *left, const void *right)
{
    const struct location *a = left, *b = right;
    if (a->worker.rank != b->worker.rank)
        return COMPARE(a->worker.rank, b->worker.rank);
    if (a->is_main != b->is_main || a->is_cpu != b->is_cpu)
        return a->is_main != b->is_main ? b->is_main - a->is_main : b->is_cpu - a->is_cpu;
    return COMPARE(a->id, b->id);
}

/* MPI's ranks where there are any. Other processes follow them, in the order of their ids. */
static bool number_ranks(struct definitions *all, const struct map *places, struct map *ranks)
{
    for (size_t rank = 0; rank < all->world.count; rank++) {
        const uint64_t *place = map_find(places, all->world.items[rank]);
        struct location *location = place ? &all->locations.items[*place - 1] : NULL;
        if (!location || location->is_main)
            continue;
        location->is_main = true;
        location->worker.rank = (uint32_t)rank;
        uint64_t *known = map_put(ranks, location->process);
        if (!known)
            return false;
        *known = rank + 1;
    }
    array_sort(all->locations.items, all->locations.count, sizeof(struct location), by_process);
    uint64_t count = all->world.count;
    for (size_t i = 0; all->locations.items && i < all->locations.count; i++) {
        struct location *location = &all->locations.items[i];
        if (location->is_main)
            continue;
        uint64_t *known = map_put(ranks, process_of(all, location));
        if (!known)
            return false;
        if (!*known || location->process == NO_ID)
            *known = ++count;
        location->worker.rank = (uint32_t)(*known - 1);
    }
    return true;
}

int locations_settle(struct definitions *definitions, const struct run *run, struct error *err)
{
    struct map places = {0}, ranks = {0};
    bool done = index_locations(definitions, &places) && attach_events(definitions, run, &places);
    if (done) {
        attach_definitions(definitions, run, &places);
        done = number_ranks(definitions, &places, &ranks);
    }
    map_release(&places);
    map_release(&ranks);
    if (!done)
        return FAIL_MEMORY(err);

    struct location *locations = definitions->locations.items;
    array_sort(locations, definitions->locations.count, sizeof *locations, by_rank);
    for (size_t i = 1; i < definitions->locations.count; i++)
        if (locations[i].worker.rank == locations[i - 1].worker.rank)
            locations[i].worker.thread = locations[i - 1].worker.thread + 1;
    return 0;
}

int otf2_workers(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"location", COLUMN_U64}, {"name"}, {0}};
    const struct definitions *definitions = definitions_get(scope, err);
    if (!definitions)
        return error_code(err);
    table_worker_columns(out, columns);
    for (size_t i = 0; i < definitions->locations.count; i++) {
        const struct location *location = &definitions->locations.items[i];
        if (!selection_has_rank(scope->selection, location->worker.rank))
            continue;
        table_worker(out, location->worker, location->events ? location->events->file.path : "");
        table_u64(out, location->id);
        table_text(out, definitions_string(definitions, location->name));
        table_end_row(out);
    }
    memo_put(definitions);
    return 0;
}
