/*
 * errors.log. All lines of an error have the time of its first, so the merge keeps them together.
 *
 * Each worker is a part (index/parts.h) with the streams below. Its metadata is the state of the
 * search behind the settled errors, from where the next version of a growing log goes on.
 */
#include "views/logs/views.h"

#include "analysis/logs/errors.h"
#include "base/hash.h"
#include "index/parts.h"
#include "views/logs/label.h"
#include "views/logs/spooled.h"

#include <stdlib.h>

enum {
    SETTLED,  /* the errors in spans that stay as they are when the log grows */
    RECENT,   /* those in the last spans */
    REPORTED, /* what the launcher said */
    STREAM_KINDS
};

enum {
    RECENT_SPANS = 2 /* the one that the file's end cut short, and an unended line */
};

struct errors_view {
    struct env *env;
    const struct log *log;
    ARRAY(const struct log_worker *) workers; /* those selected */
    int64_t from, to;
};

/* One stream of errors.log. Most files have no errors, so it is begun by its first line. */
struct output {
    const struct errors_view *view;
    struct line_label label;
    struct spool *spool;
    uint64_t place;
    struct spool_writer *writer;
    struct buf entry;
};

static struct spool_writer *writer_of(struct output *output, struct error *err)
{
    if (!output->writer)
        output->writer = spool_writer(output->spool, output->place, err);
    return output->writer;
}

static int write_lines(void *arg, int64_t time, struct str lines, struct error *err)
{
    struct output *output = arg;
    if (time < output->view->from || time >= output->view->to)
        return 0;
    if (!writer_of(output, err))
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

/* Stands for the lines in the first `count` spans, and for their times. */
static uint64_t hash_of_spans(const struct stream *stream, size_t count)
{
    if (count == 0)
        return 0;
    const struct span last = stream_span(stream, count - 1);
    return hash_u64(hash_u64(last.hash, (uint64_t)last.last_key),
                    (uint64_t)stream_span(stream, 0).first_key);
}

static struct part_source source_of(void *arg, size_t index)
{
    const struct errors_view *view = arg;
    const struct log_worker *worker = view->workers.items[index];
    uint64_t version = hash_of_spans(worker->stream, worker->stream->span_count);
    if (worker->failure)
        version = input_hash(hash_u64(version, (uint64_t)view->log->start), &worker->failure->file);
    return (struct part_source){hash_text(worker->id.rank, worker->input->file.path), version,
                                stream_size(worker->stream)};
}

/* Takes over the settled errors of an earlier version, if the log still begins as it did. */
static int resume(struct error_search *search, struct output *settled, const struct stream *stream,
                  struct part earlier, struct error *err)
{
    const uint64_t hash = unpack_u64(&earlier.metadata);
    const bool has_settled = unpack_bool(&earlier.metadata);
    error_search_unpack(search, &earlier.metadata);
    if (earlier.metadata.failed || earlier.stream_count < has_settled ||
        search->at.next_span > stream->span_count ||
        hash != hash_of_spans(stream, search->at.next_span)) {
        error_search_release(search);
        return 0;
    }
    if (!has_settled)
        return 0;
    struct span_reader reader = {settled->view->env};
    const int result = writer_of(settled, err)
                           ? spool_add_stream(settled->writer, &earlier.streams[0], &reader, err)
                           : error_code(err);
    span_reader_release(&reader);
    return result;
}

static int search_log(const struct errors_view *view, struct part_draft *draft,
                      struct error_search *search, struct output outputs[STREAM_KINDS],
                      struct error *err)
{
    const struct log_worker *worker = view->workers.items[draft->index];
    const size_t count = worker->stream->span_count;
    if (resume(search, &outputs[SETTLED], worker->stream, draft->earlier, err) < 0)
        return error_code(err);
    const size_t settled = MAX(count - MIN(count, RECENT_SPANS), search->at.next_span);
    if (log_errors(view->env, view->log, worker, search, settled, write_lines, &outputs[SETTLED],
                   err) < 0)
        return error_code(err);
    pack_u64(&draft->metadata, hash_of_spans(worker->stream, settled));
    buf_char(&draft->metadata, (char)(outputs[SETTLED].writer != NULL));
    error_search_pack(search, &draft->metadata);
    if (log_errors(view->env, view->log, worker, search, count, write_lines, &outputs[RECENT],
                   err) < 0)
        return error_code(err);
    return log_reported_error(view->env, view->log, worker, write_lines, &outputs[REPORTED], err);
}

static int write_part(void *arg, struct part_draft *draft, struct error *err)
{
    const struct errors_view *view = arg;
    struct output outputs[STREAM_KINDS];
    for (size_t i = 0; i < STREAM_KINDS; i++)
        outputs[i] = (struct output){view, line_label(view->workers.items[draft->index]->id.rank),
                                     draft->spool, draft->first_place + i};
    struct error_search search = {0};
    int result = search_log(view, draft, &search, outputs, err);
    error_search_release(&search);
    for (size_t i = 0; i < STREAM_KINDS; i++) {
        buf_release(&outputs[i].entry);
        if (result == 0 && outputs[i].writer)
            result = spool_flush(outputs[i].writer, err);
    }
    return result;
}

static int get_errors(struct streams *streams, const struct scope *scope, const struct log *log,
                      uint64_t slot, struct error *err)
{
    struct errors_view view = {scope->env, log};
    if (!ARRAY_RESERVE(&view.workers, log->workers.count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < log->workers.count; i++)
        if (selection_has_rank(scope->selection, log->workers.items[i].id.rank))
            view.workers.items[view.workers.count++] = &log->workers.items[i];
    selection_window(scope->selection, log->start, &view.from, &view.to);
    const uint64_t settings[] = {log->identity, options_hash(scope->env->options),
                                 (uint64_t)view.from, (uint64_t)view.to};
    const struct parts_recipe recipe = {.slot = slot,
                                        .version = hash_bytes(0, settings, sizeof settings),
                                        .count = view.workers.count,
                                        .arg = &view,
                                        .source = source_of,
                                        .write = write_part,
                                        .resumes = true};
    const int result = parts_get(streams, scope->env, &recipe, err);
    free(view.workers.items);
    return result;
}

struct content *errors_log_open(const struct scope *scope, const struct log *log, struct error *err)
{
    static const struct spooled_view kind = {"errors.log", get_errors};
    return spooled_view_open(scope, log, &kind, err);
}
