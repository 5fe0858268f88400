#include "analysis/logs/interleave.h"

#include "analysis/logs/signature.h"

#include <stdlib.h>

enum {
    BATCH_BYTES = 2 << 20,
    BATCH_SPANS = 256
};

struct scheduled_span {
    int64_t key;
    bool timed;
    uint64_t first_line;
    size_t worker, span;
    uint32_t length;
};

struct interleaving {
    struct env *env;
    const struct log *log;
    int64_t from, to;
    ARRAY(struct scheduled_span) schedule;
    const struct scheduled_span *batch;
    struct hashed_span results[BATCH_SPANS]; /* of the batch */
};

static int compare_scheduled(const void *left, const void *right)
{
    const struct scheduled_span *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    if (a->timed != b->timed)
        return COMPARE(a->timed, b->timed);
    return a->first_line != b->first_line ? COMPARE(a->first_line, b->first_line)
                                          : COMPARE(a->worker, b->worker);
}

static int make_schedule(struct interleaving *reading, const struct selection *selection,
                         struct error *err)
{
    for (size_t w = 0; w < reading->log->workers.count; w++) {
        const struct log_worker *worker = &reading->log->workers.items[w];
        if (!selection_has_rank(selection, worker->id.rank))
            continue;
        uint64_t lines = 0;
        for (size_t s = 0; s < worker->stream->span_count; s++) {
            const struct span span = stream_span(worker->stream, s);
            if (span.last_key >= reading->from && span.first_key < reading->to &&
                !ARRAY_PUSH(&reading->schedule,
                            (struct scheduled_span){span.first_key, log_worker_timed(worker), lines,
                                                    w, s, span.length}))
                return FAIL_MEMORY(err);
            lines += span.count;
        }
        if (stream_check(worker->stream, err) < 0)
            return error_code(err);
    }
    array_sort(reading->schedule.items, reading->schedule.count, sizeof(struct scheduled_span),
               compare_scheduled);
    return 0;
}

static int hash_span(void *arg, size_t index, struct error *err)
{
    struct interleaving *reading = arg;
    const struct scheduled_span *entry = &reading->batch[index];
    const struct log_worker *worker = &reading->log->workers.items[entry->worker];
    struct hashed_span hashed = {.worker = entry->worker};
    struct log_cursor cursor = {reading->log};
    struct log_record record;
    struct buf masked = {0};
    log_cursor_seek(&cursor, reading->env, worker, entry->span, entry->span + 1);
    int result;
    for (uint64_t number = entry->first_line; (result = log_cursor_next(&cursor, &record, err)) > 0;
         number++) {
        if (record.time < reading->from || record.time >= reading->to)
            continue;
        log_cursor_parse(&cursor, &record, LOG_MESSAGE);
        const struct hashed_line line = {
            record.time, number,
            log_signature(reading->log, worker, &record, EXACT_DURATIONS, &masked),
            record.text.size, record.output.size && is_blank(record.output.data[0])};
        buf_str_add(&hashed.text, record.text);
        hashed.text.failed |= !ARRAY_PUSH(&hashed.lines, line);
    }
    if (result == 0 && (hashed.text.failed || masked.failed))
        result = FAIL_MEMORY(err);
    reading->results[index] = hashed;
    log_cursor_release(&cursor);
    buf_release(&masked);
    return result;
}

static size_t batch_size(const struct interleaving *reading, size_t left)
{
    size_t count = 0;
    for (size_t bytes = 0; count < MIN(left, BATCH_SPANS) && bytes < BATCH_BYTES; count++)
        bytes += reading->batch[count].length;
    return count;
}

int log_interleave(const struct scope *scope, const struct log *log, hashed_span_function *each,
                   void *arg, struct error *err)
{
    struct interleaving reading = {.env = scope->env, .log = log};
    selection_window(scope->selection, log->start, &reading.from, &reading.to);
    int result = make_schedule(&reading, scope->selection, err);
    for (size_t first = 0, count; result == 0 && first < reading.schedule.count; first += count) {
        reading.batch = &reading.schedule.items[first];
        count = batch_size(&reading, reading.schedule.count - first);
        result = pool_for(scope->env->cpus, count, hash_span, &reading, err);
        for (struct hashed_span *hashed = reading.results; hashed < reading.results + count;
             hashed++) {
            if (result == 0)
                result = each(arg, hashed, err);
            free(hashed->lines.items);
            buf_release(&hashed->text);
            *hashed = (struct hashed_span){0};
        }
    }
    free(reading.schedule.items);
    return result;
}
