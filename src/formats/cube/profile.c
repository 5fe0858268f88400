/* The profile of a cube. Its locations are read a window at a time, which bounds the memory. */
#include "formats/cube/values.h"

#include "model/profile/memo.h"

#include <math.h>
#include <stdlib.h>

enum {
    LARGEST_WINDOW = 16 << 20 /* bytes */
};

/* So small a part of an inclusive value is what rounding leaves when the callees have it all. */
#define ROUNDING 1e-13

struct window {
    const struct cube_values *values;
    const struct cube_location *locations;
    double *stored; /* for each of them, its value in each row */
};

/* One location on its way into a profile, which gets only the paths that lead to a value. */
struct filling {
    const struct cube_values *values;
    struct worker_profile *profile;
    const double *own;        /* by row */
    struct map nodes;         /* by path: its node + 1 */
    ARRAY(uint32_t) unplaced; /* a path and those of its callers that have no node yet */
    bool failed;
};

static const char *unit_of(const struct cube_metric *metric)
{
    static const struct {
        const char *written, *unit;
    } units[] = {{"sec", "s"},   {"seconds", "s"}, {"msec", "ms"}, {"usec", "us"},
                 {"nsec", "ns"}, {"occ", ""},      {"#", ""}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_is(metric->unit, units[i].written))
            return units[i].unit;
    return metric->unit.data;
}

/* Returns each row's exclusive value; or NULL if memory is out. */
static double *subtract_callees(const struct cube_values *values, const double *stored)
{
    double *own = array_new(values->rows.count, sizeof *own); /* until then, its callees' sum */
    for (size_t m = 0; own && m < values->metrics.count; m++) {
        const struct stored_metric *metric = &values->metrics.items[m];
        for (size_t i = metric->end; i-- > metric->first;) {
            const struct cube_row *row = &values->rows.items[i];
            const double whole = row->offset == LOST_ROW ? own[i] : stored[i];
            own[i] = whole - own[i];
            if (metric->type.kind == NUMBER_REAL
                    ? fabs(own[i]) <= ROUNDING * fabs(whole)
                    : metric->type.kind == NUMBER_UNSIGNED && own[i] < 0)
                own[i] = 0;
            if (metric->inclusive && row->caller != CUBE_NONE)
                own[row->caller] += whole;
        }
    }
    return own;
}

static const struct function_spec *function_of(const struct cube *cube, uint32_t path)
{
    return &cube->regions.items[cube->paths.items[path].region].function;
}

static uint32_t node_of(struct filling *filling, uint32_t path)
{
    const struct cube *cube = filling->values->cube;
    const uint64_t *known = NULL;
    for (; path != CUBE_NONE; path = cube->paths.items[path].parent) {
        known = map_find(&filling->nodes, path);
        if (known)
            break;
        filling->failed |= !ARRAY_PUSH(&filling->unplaced, path);
    }
    uint32_t node = known ? (uint32_t)*known - 1 : ROOT_NODE;
    while (filling->unplaced.count) {
        path = filling->unplaced.items[--filling->unplaced.count];
        node =
            worker_profile_node(filling->profile, node,
                                worker_profile_function(filling->profile, function_of(cube, path)));
        uint64_t *at = map_put(&filling->nodes, path);
        filling->failed |= !at;
        if (at)
            *at = (uint64_t)node + 1;
    }
    return node;
}

static void fill_metric(struct filling *filling, const struct stored_metric *metric)
{
    struct worker_profile *profile = filling->profile;
    const uint32_t id =
        worker_profile_metric(profile, metric->definition->name, unit_of(metric->definition));
    for (size_t i = metric->first; i < metric->end && !filling->failed; i++) {
        const struct cube_row *row = &filling->values->rows.items[i];
        const double value = filling->own[i];
        const double calls = row->visits == CUBE_NONE ? 0 : filling->own[row->visits];
        if (value == 0 && calls == 0)
            continue;
        worker_profile_charge(profile, node_of(filling, row->path), id, value, calls);
        const struct function_spec *function = function_of(filling->values->cube, row->path);
        if (function->line)
            worker_profile_charge_line(profile, function->file, function->line, id, value);
    }
}

static int read_worker(const void *arg, size_t index, struct worker_profile *profile,
                       struct error *err)
{
    const struct window *window = arg;
    const struct cube_values *values = window->values;
    profile->id = window->locations[index].id;
    profile->file = values->cube->input->path;
    double *own = subtract_callees(values, &window->stored[index * values->rows.count]);
    if (!own)
        return FAIL_MEMORY(err);
    struct filling filling = {values, profile, own};
    for (size_t m = 0; m < values->metrics.count; m++)
        fill_metric(&filling, &values->metrics.items[m]);
    free(own);
    map_release(&filling.nodes);
    free(filling.unplaced.items);
    return filling.failed ? FAIL_MEMORY(err) : 0;
}

/* Copies up to `most` selected locations from `*next` on, and returns how many. */
static size_t take_locations(const struct cube *cube, const struct selection *selection,
                             size_t *next, size_t most, struct cube_location *out)
{
    size_t count = 0;
    for (; *next < cube->locations.count && count < most; ++*next)
        if (selection_has_rank(selection, cube->locations.items[*next].id.rank))
            out[count++] = cube->locations.items[*next];
    return count;
}

static int read_windows(struct profile *profile, const struct scope *scope,
                        struct cube_values *values, struct error *err)
{
    const struct cube *cube = values->cube;
    const size_t room = (size_t)MIN(scope->env->options->memory / 16, LARGEST_WINDOW);
    const size_t fitting = room / sizeof(double) / MAX(values->rows.count, 1);
    const size_t most = MIN(MAX(fitting, 1), cube->locations.count);
    struct cube_location *locations = array_new(most, sizeof *locations);
    const struct window window = {values, locations,
                                  array_new(most * values->rows.count, sizeof *window.stored)};
    int result = locations && window.stored ? 0 : FAIL_MEMORY(err);
    for (size_t next = 0; result == 0 && next < cube->locations.count;) {
        const size_t count = take_locations(cube, scope->selection, &next, most, locations);
        result = cube_values_read(values, locations, count, window.stored, err);
        if (result == 0)
            result = profile_read(profile, scope->env, count, read_worker, &window, err);
    }
    free(locations);
    free(window.stored);
    return result;
}

static int read_values(struct profile *profile, const struct scope *scope,
                       struct cube_values *values, struct error *err)
{
    if (cube_values_open(values, err) < 0)
        return error_code(err);
    profile->counts_calls = values->has_visits;
    for (size_t m = 0; m < values->metrics.count; m++) {
        const struct cube_metric *definition = values->metrics.items[m].definition;
        struct metric *metric = profile_declare(profile, definition->name, unit_of(definition));
        if (!metric)
            return FAIL_MEMORY(err);
        metric->wall_clock = str_is(definition->name, "time");
    }
    return read_windows(profile, scope, values, err);
}

static int fill(struct profile *profile, const struct scope *scope, struct error *err)
{
    const struct cube *cube = cube_get(scope, err);
    if (!cube)
        return error_code(err);
    problems_join(&profile->problems, &cube->problems);
    struct cube_values values = {cube, scope->env, &profile->problems};
    int result = cube->locations.count ? read_values(profile, scope, &values, err) : 0;
    if (result < 0)
        result = run_blame(cube->input, err, &profile->problems);
    cube_values_release(&values);
    memo_put(cube);
    return result;
}

const struct profile *cube_profile(const struct scope *scope, struct error *err)
{
    return profile_memo(scope, fill, err);
}
