/* errors.log. All lines of an incident have the key of its first, so it stays in one piece. */
#include "formats/logs/views.h"

#include "formats/logs/digest.h"
#include "formats/logs/incident.h"
#include "formats/logs/torchrun.h"

enum {
    MOST_BLANKS = 4 /* in a row, inside an incident */
};

struct search {
    const struct scope *scope;
    const struct log *log;
    struct spool *spool;
    int64_t from, to;
};

/* One stream of errors.log. Most files have no errors, so it is begun by its first line. */
struct output {
    const struct search *search;
    const struct log_worker *worker;
    uint64_t place;
    struct spool_writer *writer;
    struct buf piece;
};

static int put_lines(struct output *output, int64_t key, struct str lines, struct error *err)
{
    if (key < output->search->from || key >= output->search->to || !lines.size)
        return 0;
    if (!output->writer)
        output->writer = spool_writer(output->search->spool, output->place, err);
    if (!output->writer)
        return error_code(err);
    piece_begin(&output->piece);
    while (lines.size) {
        const struct str line = take_line(&lines);
        buf_add(&output->piece, output->worker->label, output->worker->label_size);
        buf_str_add(&output->piece, line);
        if (!str_ends(line, "\n"))
            buf_char(&output->piece, '\n');
    }
    return piece_end(&output->piece, output->writer, key, err);
}

static int finish_output(struct output *output, int result, struct error *err)
{
    buf_release(&output->piece);
    return result == 0 && output->writer ? spool_flush(output->writer, err) : result;
}

static int copy_incidents(struct output *output, struct error *err)
{
    const struct search *search = output->search;
    struct incident incident = {.kinds = search->log->calendar.kinds};
    struct log_walk walk = {0};
    struct buf scratch = {0}, blanks = {0};
    unsigned blank_count = 0;
    int64_t key = 0;
    log_walk_start(&walk, search->scope->env, search->log, output->worker, 0,
                   output->worker->stream->span_count);
    int result;
    while ((result = log_walk_next(&walk, err)) > 0) {
        const enum verdict verdict = incident_judge(&incident, line_visible(walk.text, &scratch));
        if (verdict == LINE_BLANK) {
            if (blank_count++ < MOST_BLANKS)
                buf_str_add(&blanks, walk.text);
            continue;
        }
        if (verdict == LINE_BEGINS_INCIDENT)
            key = walk.key;
        result =
            verdict == LINE_CONTINUES_INCIDENT ? put_lines(output, key, buf_str(&blanks), err) : 0;
        if (result == 0 && verdict != LINE_ORDINARY)
            result = put_lines(output, key, walk.text, err);
        if (result < 0)
            break;
        blanks.size = blank_count = 0;
    }
    if (result == 0 && (scratch.failed || blanks.failed))
        result = FAIL_MEMORY(err);
    log_walk_release(&walk);
    buf_release(&scratch);
    buf_release(&blanks);
    return result;
}

static int copy_failure(struct output *output, struct error *err)
{
    const struct log_worker *worker = output->worker;
    struct failure failure = {0};
    struct problems known = {0}; /* to the model, which has read the file before */
    int result = failure_read(&failure, &output->search->scope->env->files, &worker->failure->file,
                              &known, err);
    if (failure.time == NO_TIME)
        failure.time = is_timed(worker) ? worker->stream->scan.key : output->search->log->start;
    if (result == 0)
        result = put_lines(output, failure.time, buf_str(&failure.text), err);
    problems_release(&known);
    buf_release(&failure.text);
    return result;
}

static int search_worker(void *arg, size_t index, struct error *err)
{
    const struct search *search = arg;
    const struct log_worker *worker = &search->log->workers.items[index];
    if (!selection_has_rank(search->scope->selection, worker->worker.rank))
        return 0;
    struct output output = {search, worker, 2 * index};
    const int result = finish_output(&output, copy_incidents(&output, err), err);
    if (result < 0 || !worker->failure)
        return result;
    output = (struct output){search, worker, 2 * index + 1};
    return finish_output(&output, copy_failure(&output, err), err);
}

static int write_errors(const struct scope *scope, const struct log *log, struct spool *spool,
                        struct error *err)
{
    struct search search = {scope, log, spool};
    selection_window(scope->selection, log->start, &search.from, &search.to);
    return pool_for(scope->env->cpus, log->workers.count, search_worker, &search, err);
}

struct content *errors_log_open(const struct scope *scope, struct error *err)
{
    static const struct digest_kind kind = {"errors.log", write_errors};
    return digest_open(scope, &kind, err);
}
