/* workers.tsv: each log's rank, where that comes from, its lines and its times. */
#include "formats/logs/log.h"

#include "base/date.h"

int log_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"rank_from"}, {"lines", COLUMN_U64}, {"first"}, {"last"}, {0}};
    static const char *const bases[] = {[RANK_FROM_NAME] = "name",
                                        [RANK_FROM_LINES] = "lines",
                                        [RANK_FROM_NODE] = "node",
                                        [RANK_ASSIGNED] = "assigned"};
    const struct log *log = log_get(scope, err);
    if (!log)
        return error_code(err);
    table_worker_columns(out, columns);
    for (size_t i = 0; i < log->workers.count; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        if (!selection_has_rank(scope->selection, worker->id.rank))
            continue;
        table_worker(out, worker->id, worker->input->name);
        table_text(out, bases[worker->basis]);
        table_u64(out, worker->line_count);
        table_text(out, log_worker_timed(worker) ? time_text(worker->earliest).text : NULL);
        table_text(out, log_worker_timed(worker) ? time_text(worker->latest).text : NULL);
        table_end_row(out);
    }
    memo_put(log);
    return 0;
}
