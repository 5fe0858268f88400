#include "views/hpctoolkit/views.h"

#include "base/table.h"

static void add_worker_row(const struct hpc_worker *worker, struct buf *out)
{
    const struct hpc_stem *stem = &worker->stem;
    worker_cells(out, worker->id, hpc_worker_file(worker));
    cell_text(out, worker->trace ? worker->trace->path : NULL);
    cell_str(out, stem->program);
    cell_str(out, stem->host);
    if (stem->host.size) {
        cell_u64(out, stem->pid);
        cell_u64(out, stem->generation);
    } else {
        cell_unknown(out);
        cell_unknown(out);
    }
    row_end(out);
}

void hpc_workers_table(const struct hpc_inputs *inputs, const struct selection *selection,
                       struct buf *out)
{
    buf_text(out, WORKER_COLUMNS "\ttrace\tprogram\thost\tpid\tgeneration\n");
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (selection_has_rank(selection, inputs->workers.items[i].id.rank))
            add_worker_row(&inputs->workers.items[i], out);
}
