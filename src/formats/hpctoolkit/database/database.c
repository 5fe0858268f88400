#include "formats/hpctoolkit/database/database.h"

#include "formats/hpctoolkit/metadb/metadb.h"

#include <stdlib.h>

static int read_database(struct hpc_database *database, struct env *env,
                         const struct hpc_inputs *inputs, struct error *err)
{
    if (!inputs->metadb)
        return inputs->database ? experiment_read(database, env, inputs->database, err) : 0;
    const struct input *meta = inputs->metadb->files[DB_META];
    if (meta && metadb_read_meta(database, env, meta, err) < 0)
        return error_code(err);
    return problems_check(&database->problems, err);
}

static int build_database(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_database *database = value;
    const struct scope *scope = arg;
    const struct hpc_inputs *inputs = hpc_inputs_get(scope, err);
    if (!inputs)
        return error_code(err);
    const int result = read_database(database, scope->env, inputs, err);
    memo_put(inputs);
    *cost = hpc_names_cost(&database->names) + problems_cost(&database->problems) +
            database->frames.capacity * sizeof *database->frames.items +
            database->sums.capacity * sizeof *database->sums.items +
            (database->rows.capacity + database->trace_ids.capacity) * sizeof(struct map_slot);
    return result;
}

static void release_database(void *value)
{
    struct hpc_database *database = value;
    hpc_names_release(&database->names);
    free(database->frames.items);
    strtab_release(&database->metrics);
    strtab_release(&database->modules);
    free(database->sums.items);
    map_release(&database->columns);
    map_release(&database->rows);
    map_release(&database->trace_ids);
    problems_release(&database->problems);
}

const struct hpc_database *hpc_database_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_database), build_database,
                                          release_database};
    return run_memo(scope, &type, err);
}
