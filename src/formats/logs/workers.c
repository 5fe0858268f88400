/* workers.tsv: each log's rank, where that comes from, its lines, its times and their format. */
#include "formats/logs/log.h"

#include "base/stamp/format.h"
#include "formats/logs/lines/syntax.h"

enum {
    STAMPS_TO_COMPARE = 15
};

/* The format of most of a file's first stamps. A header may have another. */
static int find_format(struct log_cursor *cursor, struct env *env, const struct log_worker *worker,
                       struct format_text *format, struct error *err)
{
    size_t seen = 0, lead = 0;
    for (size_t span = 0; !seen && log_worker_timed(worker) && span < worker->stream->span_count;
         span++) {
        log_cursor_seek(cursor, env, worker, span, span + 1);
        struct log_record record;
        int found = 0;
        while (seen < STAMPS_TO_COMPARE && (found = log_cursor_next(cursor, &record, err)) > 0) {
            struct line_prefix line;
            prefix_parse_by(record.bytes, &worker->syntax->stamps, &line);
            const struct stamp *stamp = line.forwarded.kind ? &line.forwarded : &line.own;
            if (!stamp->kind)
                continue;
            const struct format_text next = stamp_format(stamp, FOR_READING);
            if (!lead)
                *format = next;
            lead = strcmp(format->text, next.text) == 0 ? lead + 1 : lead - 1;
            seen++;
        }
        if (found < 0)
            return found;
    }
    return 0;
}

/* The launcher is no worker. It has a row only where there would be none otherwise. */
static void add_identity(struct table *out, const struct log_worker *worker)
{
    static const char *const bases[] = {[RANK_FROM_NAME] = "name",
                                        [RANK_FROM_LINES] = "lines",
                                        [RANK_FROM_NODE] = "node",
                                        [RANK_ASSIGNED] = "assigned"};
    if (worker->id.rank != LAUNCHER_RANK) {
        table_worker(out, worker->id, worker->input->name);
        table_text(out, bases[worker->basis]);
        return;
    }
    table_text(out, "launcher");
    table_unknown(out);
    table_unknown(out);
    table_text(out, worker->input->name);
    table_unknown(out);
}

int log_workers_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {
        {"rank_from"}, {"lines", COLUMN_U64}, {"first"}, {"last"}, {"stamp"}, {0}};
    const struct log *log = log_get(scope, err);
    if (!log)
        return error_code(err);
    table_worker_columns(out, columns);
    struct log_cursor cursor = {log};
    int result = 0;
    for (size_t i = 0; i < log->workers.count && result == 0; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        if (!selection_has_rank(scope->selection, worker->id.rank))
            continue;
        if (worker->id.rank == LAUNCHER_RANK && log->workers.items[0].id.rank != LAUNCHER_RANK)
            break;
        add_identity(out, worker);
        table_u64(out, worker->line_count);
        table_text(out, log_worker_timed(worker) ? time_text(worker->earliest).text : NULL);
        table_text(out, log_worker_timed(worker) ? time_text(worker->latest).text : NULL);
        struct format_text format = {0};
        result = find_format(&cursor, scope->env, worker, &format, err);
        table_text(out, format.text[0] ? format.text : NULL);
        table_end_row(out);
    }
    log_cursor_release(&cursor);
    memo_put(log);
    return result;
}
