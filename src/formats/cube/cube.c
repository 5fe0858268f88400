/* Checks and connects what the anchor defines: regions become calls, and locations workers. */
#include "formats/cube/cube.h"

#include <stdlib.h>

/* Of a region that is not named in model/call_kind.c. A NULL role stands for any. */
static const struct {
    const char *paradigm, *role;
    struct call_type call;
} recorded_calls[] = {
    {"mpi", NULL, {CALL_COMMUNICATION, PARADIGM_MPI}},
    {"shmem", NULL, {CALL_COMMUNICATION, PARADIGM_SHMEM}},
    {"openmp", "parallel", {CALL_PARALLEL_REGION, PARADIGM_OPENMP}},
    {"openmp", "barrier", {CALL_TEAM_BARRIER, PARADIGM_OPENMP}},
    {"openmp", "implicit barrier", {CALL_TEAM_BARRIER, PARADIGM_OPENMP}},
    {"openmp", "task", {CALL_TASK, PARADIGM_OPENMP}},
    {"openmp", "taskwait", {CALL_TASK_WAIT, PARADIGM_OPENMP}},
    {"openmp", "critical", {CALL_LOCK_WAIT, PARADIGM_OPENMP}},
    {"openmp", "critical sblock", {CALL_CRITICAL_SECTION, PARADIGM_OPENMP}},
};

static struct call_type call_of(const struct cube_region *region)
{
    /* Such as PARALLEL, which is filed under MPI and lasts for the whole program. */
    const bool artificial = str_is(region->role, "artificial");
    for (size_t i = 0; !artificial && i < COUNT_OF(recorded_calls); i++)
        if (str_is(region->paradigm, recorded_calls[i].paradigm) &&
            (!recorded_calls[i].role || str_is(region->role, recorded_calls[i].role)))
            return call_type_recorded(region->function.name, recorded_calls[i].call);
    return call_type_of(region->function.name);
}

/* False if memory is out. */
static bool resolve_paths(struct cube *cube, const struct map *regions)
{
    for (size_t i = 0; i < cube->regions.count; i++)
        cube->regions.items[i].function.call = call_of(&cube->regions.items[i]);
    size_t undefined = 0;
    for (size_t i = 0; i < cube->paths.count; i++) {
        const uint64_t *at = map_find(regions, cube->paths.items[i].region);
        cube->paths.items[i].region = (uint32_t)(at ? *at - 1 : cube->regions.count);
        undefined += !at;
    }
    if (!undefined)
        return true;
    problems_add(&cube->problems, SEVERITY_ERROR, cube->input->path, NOWHERE,
                 "its anchor.xml defines no region for %zu of its call paths", undefined);
    return ARRAY_PUSH(&cube->regions,
                      (struct cube_region){{STR("<undefined region>"), STR(""), STR("")}});
}

/* A GPU context has a number of its own, which is no rank. False if memory is out. */
static bool resolve_creators(struct cube *cube)
{
    struct strtab names = {0};
    ARRAY(uint32_t) ranks = {0}; /* by name */
    bool ok = true;
    for (size_t i = 0; ok && i < cube->groups.count; i++) {
        const uint32_t id = strtab_add(&names, cube->groups.items[i].name);
        ok = id != STRTAB_NONE &&
             (id < ranks.count || ARRAY_PUSH(&ranks, cube->groups.items[i].rank));
    }
    for (size_t i = 0; ok && i < cube->groups.count; i++) {
        struct cube_group *group = &cube->groups.items[i];
        const uint32_t id = group->creator.size ? strtab_find(&names, group->creator) : STRTAB_NONE;
        if (id < ranks.count)
            group->rank = ranks.items[id];
    }
    strtab_release(&names);
    free(ranks.items);
    return ok;
}

static int by_column(const void *left, const void *right)
{
    const struct cube_location *a = left, *b = right;
    return a->column != b->column ? COMPARE(a->column, b->column) : COMPARE(a->group, b->group);
}

/* Keeps the locations that have a rank, and a column to themselves. */
static void drop_unsound_locations(struct cube *cube)
{
    struct cube_location *locations = cube->locations.items;
    const size_t count = cube->locations.count, end = cube->columns ? cube->columns : CUBE_NONE;
    array_sort(locations, count, sizeof *locations, by_column);
    size_t kept = 0;
    uint32_t before = CUBE_NONE;
    for (size_t i = 0; i < count; i++) {
        struct cube_location location = locations[i];
        const bool shared = location.column == before ||
                            (i + 1 < count && location.column == locations[i + 1].column);
        before = location.column;
        if (location.group != CUBE_NONE)
            location.id.rank = cube->groups.items[location.group].rank;
        if (!shared && location.column < end && location.id.rank != CUBE_NONE)
            locations[kept++] = location;
    }
    cube->locations.count = kept;
    if (kept < count)
        problems_add(&cube->problems, SEVERITY_ERROR, cube->input->path, NOWHERE,
                     "its anchor.xml gives %zu of its locations no rank, or no Id of their own; "
                     "they are left out",
                     count - kept);
}

static int by_worker(const void *left, const void *right)
{
    const struct cube_location *a = left, *b = right;
    if (a->id.rank != b->id.rank)
        return COMPARE(a->id.rank, b->id.rank);
    if (a->on_device != b->on_device)
        return COMPARE(a->on_device, b->on_device);
    if (!a->on_device && a->id.thread != b->id.thread)
        return COMPARE(a->id.thread, b->id.thread);
    return COMPARE(a->column, b->column);
}

/* A rank's GPU streams are numbered on from its threads. */
static void number_workers(struct cube *cube)
{
    struct cube_location *locations = cube->locations.items;
    array_sort(locations, cube->locations.count, sizeof *locations, by_worker);
    for (size_t i = 1; i < cube->locations.count; i++) {
        const struct worker before = locations[i - 1].id;
        struct worker *id = &locations[i].id;
        if (id->rank == before.rank && locations[i].on_device && before.thread != NO_THREAD)
            id->thread = before.thread + 1;
        if (id->rank == before.rank && id->thread == before.thread)
            id->twin = before.twin + 1;
    }
}

static int define(struct cube *cube, struct env *env, struct error *err)
{
    struct map regions = {0};
    int result = cube_read_anchor(cube, env, &regions, err);
    if (result == 0 && !(resolve_paths(cube, &regions) && resolve_creators(cube)))
        result = FAIL_MEMORY(err);
    map_release(&regions);
    if (result < 0)
        return result;
    if (!cube->locations.count && !cube->problems.count)
        problems_add(&cube->problems, SEVERITY_ERROR, cube->input->path, NOWHERE,
                     "its anchor.xml has no <location>, so its values belong to nobody");
    drop_unsound_locations(cube);
    number_workers(cube);
    return 0;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct cube *cube = value;
    const struct scope *scope = arg;
    cube->input = &scope->run->inputs[0].file;
    if (cube_archive_read(&cube->archive, scope->env, cube->input, &cube->problems, err) < 0 ||
        (cube->archive.anchor.offset && define(cube, scope->env, err) < 0))
        return error_code(err);
    *cost = cube_archive_cost(&cube->archive) + problems_cost(&cube->problems) + cube->arena.cost +
            cube->metrics.capacity * sizeof *cube->metrics.items +
            cube->regions.capacity * sizeof *cube->regions.items +
            cube->paths.capacity * sizeof *cube->paths.items +
            cube->groups.capacity * sizeof *cube->groups.items +
            cube->locations.capacity * sizeof *cube->locations.items;
    return problems_check(&cube->problems, err);
}

static void release(void *value)
{
    struct cube *cube = value;
    cube_archive_release(&cube->archive);
    free(cube->metrics.items);
    free(cube->regions.items);
    free(cube->paths.items);
    free(cube->groups.items);
    free(cube->locations.items);
    problems_release(&cube->problems);
    arena_release(&cube->arena);
}

const struct cube *cube_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct cube), build, release};
    return run_memo(scope, &type, err);
}
