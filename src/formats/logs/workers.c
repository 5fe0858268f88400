/* workers.tsv: each log's rank, where that comes from, its lines and its times. */
#include "formats/logs/log.h"

#include "base/date.h"
#include "base/table.h"

int log_workers_table(const struct scope *scope, struct buf *out, struct error *err)
{
    static const char *const bases[] = {[RANK_FROM_NAME] = "name",
                                        [RANK_FROM_LINES] = "lines",
                                        [RANK_FROM_NODE] = "node",
                                        [RANK_ASSIGNED] = "assigned"};
    const struct log *log = log_get(scope, err);
    if (!log)
        return error_code(err);
    buf_text(out, WORKER_COLUMNS "\trank_from\tlines\tfirst\tlast\n");
    for (size_t i = 0; i < log->workers.count; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        if (!selection_has_rank(scope->selection, worker->id.rank))
            continue;
        worker_cells(out, worker->id, worker->input->name);
        cell_text(out, bases[worker->basis]);
        cell_u64(out, worker->line_count);
        cell_text(out, log_worker_timed(worker) ? time_text(worker->earliest).text : NULL);
        cell_text(out, log_worker_timed(worker) ? time_text(worker->latest).text : NULL);
        row_end(out);
    }
    memo_put(log);
    return 0;
}
