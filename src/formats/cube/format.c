/* The profiles of Score-P and Scalasca, each a NAME.cubex with all the ranks of a job. */
#include "formats/format.h"

#include "formats/cube/cube.h"
#include "run/file_names.h"

#include <stdio.h>

#define EXTENSION ".cubex"

/* The name is enough: a file that is damaged or compressed should say so. */
static int find(struct finder *finder, struct error *err)
{
    for (size_t i = 0; i < finder->listing.count; i++) {
        const struct listed *listed = &finder->listing.items[i];
        const struct str name = input_name(listed->name);
        if (!str_ends(name, EXTENSION) || name.data[0] == '.' || listed->type == DT_DIR ||
            finder_is_claimed(finder, listed->name) ||
            is_compressed_copy(&finder->listing, listed->name))
            continue;
        char folder[NAME_MAX + sizeof "cube/"];
        snprintf(folder, sizeof folder, "cube/%.*s", (int)(name.size - strlen(EXTENSION)),
                 name.data);
        struct found *run = finder_run(finder, folder, err);
        if (!run || finder_add(finder, run, listed->name, 0, err) < 0)
            return error_code(err);
    }
    return 0;
}

static int write_workers(const struct scope *scope, struct table *out, struct error *err)
{
    const struct cube *cube = table_keep(out, cube_get(scope, err));
    if (!cube)
        return error_code(err);
    table_worker_columns(out, NULL);
    for (size_t i = 0; i < cube->locations.count; i++) {
        const struct worker id = cube->locations.items[i].id;
        if (!selection_has_rank(scope->selection, id.rank))
            continue;
        table_worker(out, id, cube->input->path);
        table_end_row(out);
    }
    return 0;
}

const struct format cube_format = {
    .name = "cube",
    .title = "Score-P or Scalasca",
    .looks_for = "NAME.cubex",
    .find = find,
    .traits = TRAIT_PROFILE | TRAIT_SECONDARY,
    .profile = cube_profile,
    .workers = write_workers,
};
