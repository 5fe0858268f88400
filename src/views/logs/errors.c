/* errors.log. All lines of an error have the time of its first, so the merge keeps them together.
 */
#include "views/logs/views.h"

#include "analysis/logs/errors.h"
#include "views/logs/label.h"
#include "views/logs/spooled.h"

struct errors_view {
    const struct scope *scope;
    const struct log *log;
    struct spool *spool;
    int64_t from, to;
};

/* One stream of errors.log. Most files have no errors, so it is begun by its first line. */
struct output {
    const struct errors_view *view;
    struct line_label label;
    uint64_t place;
    struct spool_writer *writer;
    struct buf entry;
};

static int write_lines(void *arg, int64_t time, struct str lines, struct error *err)
{
    struct output *output = arg;
    if (time < output->view->from || time >= output->view->to)
        return 0;
    if (!output->writer)
        output->writer = spool_writer(output->view->spool, output->place, err);
    if (!output->writer)
        return error_code(err);
    struct buf *entry = &output->entry;
    spooled_entry_begin(entry);
    while (lines.size) {
        const struct str line = take_whole_line(&lines);
        char *out = buf_room(entry, line.size + LONGEST_LINE_LABEL);
        if (out)
            entry->size += (size_t)(put_labelled_bytes(out, &output->label, line) - out);
    }
    return spooled_entry_end(entry, output->writer, time, err);
}

/* Each worker has two streams: the errors in its log, and then what the launcher reported. */
static int write_stream(void *arg, size_t place, struct error *err)
{
    const struct errors_view *view = arg;
    const struct log_worker *worker = &view->log->workers.items[place / 2];
    if (!selection_has_rank(view->scope->selection, worker->id.rank))
        return 0;
    struct output output = {view, line_label(worker->id.rank), place};
    struct env *env = view->scope->env;
    const int result = place % 2
                           ? log_reported_error(env, view->log, worker, write_lines, &output, err)
                           : log_errors(env, view->log, worker, write_lines, &output, err);
    buf_release(&output.entry);
    return result == 0 && output.writer ? spool_flush(output.writer, err) : result;
}

static int write_errors(const struct scope *scope, const struct log *log, struct spool *spool,
                        struct error *err)
{
    struct errors_view view = {scope, log, spool};
    selection_window(scope->selection, log->start, &view.from, &view.to);
    return pool_for(scope->env->cpus, 2 * log->workers.count, write_stream, &view, err);
}

struct content *errors_log_open(const struct scope *scope, const struct log *log, struct error *err)
{
    static const struct spooled_view kind = {"errors.log", write_errors};
    return spooled_view_open(scope, log, &kind, err);
}
