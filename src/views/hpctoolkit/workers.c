#include "views/hpctoolkit/views.h"

static void add_worker_row(const struct hpc_worker *worker, struct table *out)
{
    const struct hpc_stem *stem = &worker->stem;
    table_worker(out, worker->id, hpc_worker_file(worker));
    table_text(out, worker->trace ? worker->trace->path : NULL);
    table_str(out, stem->program);
    table_str(out, stem->host);
    table_u64_if(out, stem->host.size && !worker->stored, stem->pid);
    table_u64_if(out, stem->host.size && !worker->stored, stem->generation);
    table_end_row(out);
}

int hpc_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"trace"}, {"program"}, {"host"}, {"pid", COLUMN_U64}, {"generation", COLUMN_U64}, {0}};
    const struct hpc_inputs *inputs = table_keep(out, hpc_inputs_get(scope, err));
    if (!inputs)
        return error_code(err);
    table_worker_columns(out, columns);
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (selection_has_rank(scope->selection, inputs->workers.items[i].id.rank))
            add_worker_row(&inputs->workers.items[i], out);
    return 0;
}
