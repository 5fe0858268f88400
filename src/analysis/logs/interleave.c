#include "analysis/logs/interleave.h"

#include "analysis/logs/signature_cache.h"
#include "base/priority_queue.h"

#include <stdlib.h>

enum {
    BATCH_BYTES = 4 << 20,
    BATCH_SPANS = 256
};

struct scheduled_span {
    size_t worker, span;
    uint64_t first_line;
    uint32_t length;
};

struct batch {
    size_t count;
    struct scheduled_span spans[BATCH_SPANS];
    struct hashed_span results[BATCH_SPANS];
};

/* While one batch is hashed, the one before it is handed out. */
struct interleaving {
    struct env *env;
    const struct log *log;
    int64_t from, to;
    struct scheduled_span *next; /* for each worker */
    struct priority_queue queue; /* of the workers that have a selected span left */
    hashed_span_function *each;
    void *arg;
    struct batch batches[2], *filling, *full;
};

/* Queues the worker's first selected span from `next` on, if it has one. */
static int schedule(struct interleaving *reading, struct scheduled_span next, struct error *err)
{
    const struct log_worker *worker = &reading->log->workers.items[next.worker];
    for (; next.span < worker->stream->span_count; next.span++) {
        const struct span span = stream_span(worker->stream, next.span);
        if (span.first_key >= reading->to)
            break;
        if (span.last_key >= reading->from) {
            const int64_t after_untimed = log_worker_timed(worker) ? INT64_C(1) << 62 : 0;
            next.length = span.length;
            reading->next[next.worker] = next;
            pq_set(&reading->queue,
                   (struct pq_entry){span.first_key, after_untimed + (int64_t)next.first_line,
                                     (uint32_t)next.worker});
            break;
        }
        next.first_line += span.count;
    }
    return stream_check(worker->stream, err);
}

static int start_schedule(struct interleaving *reading, const struct selection *selection,
                          struct error *err)
{
    const size_t count = reading->log->workers.count;
    reading->next = array_new(count, sizeof *reading->next);
    if (!reading->next || !pq_init(&reading->queue, count))
        return FAIL_MEMORY(err);
    for (size_t w = 0; w < count; w++)
        if (selection_has_rank(selection, reading->log->workers.items[w].id.rank) &&
            schedule(reading, (struct scheduled_span){w}, err) < 0)
            return error_code(err);
    return 0;
}

static int hash_span(const struct interleaving *reading, size_t index, struct error *err)
{
    const struct scheduled_span *entry = &reading->filling->spans[index];
    const struct log_worker *worker = &reading->log->workers.items[entry->worker];
    struct hashed_span hashed = {.worker = entry->worker};
    struct log_cursor cursor = {reading->log};
    struct log_record record;
    struct signature_cache signatures = {reading->log, worker};
    log_cursor_seek(&cursor, reading->env, worker, entry->span, entry->span + 1);
    buf_room(&hashed.text, entry->length);
    int result;
    for (uint64_t number = entry->first_line; (result = log_cursor_next(&cursor, &record, err)) > 0;
         number++) {
        if (record.time < reading->from || record.time >= reading->to)
            continue;
        log_cursor_parse(&cursor, &record, LOG_MESSAGE);
        const struct hashed_line line = {
            record.time, number, signature_cache_get(&signatures, &record), record.text.size,
            record.output.size && is_blank(record.output.data[0])};
        buf_str_add(&hashed.text, record.text);
        hashed.text.failed |= !ARRAY_PUSH(&hashed.lines, line);
    }
    if (result == 0 && (hashed.text.failed || signatures.failed))
        result = FAIL_MEMORY(err);
    reading->filling->results[index] = hashed;
    log_cursor_release(&cursor);
    signature_cache_release(&signatures);
    return result;
}

static void release_batch(struct batch *batch)
{
    for (; batch->count; batch->count--) {
        struct hashed_span *hashed = &batch->results[batch->count - 1];
        free(hashed->lines.items);
        buf_release(&hashed->text);
        *hashed = (struct hashed_span){0};
    }
}

static int take_step(void *arg, size_t index, struct error *err)
{
    const struct interleaving *reading = arg;
    if (index > 0)
        return hash_span(reading, index - 1, err);
    int result = 0;
    for (size_t i = 0; result == 0 && i < reading->full->count; i++)
        result = reading->each(reading->arg, &reading->full->results[i], err);
    return result;
}

static int plan_batch(struct interleaving *reading, struct error *err)
{
    struct batch *batch = reading->filling;
    release_batch(batch);
    for (size_t bytes = 0;
         reading->queue.count && batch->count < BATCH_SPANS && bytes < BATCH_BYTES;) {
        struct scheduled_span next = reading->next[reading->queue.heap->id];
        pq_pop(&reading->queue);
        batch->spans[batch->count++] = next;
        bytes += next.length;
        next.first_line +=
            stream_span(reading->log->workers.items[next.worker].stream, next.span++).count;
        if (schedule(reading, next, err) < 0)
            return error_code(err);
    }
    return 0;
}

int log_interleave(const struct scope *scope, const struct log *log, hashed_span_function *each,
                   void *arg, struct error *err)
{
    struct interleaving reading = {.env = scope->env, .log = log, .each = each, .arg = arg};
    selection_window(scope->selection, log->start, &reading.from, &reading.to);
    int result = start_schedule(&reading, scope->selection, err);
    for (size_t round = 0; result == 0; round++) {
        reading.filling = &reading.batches[round % 2];
        reading.full = &reading.batches[1 - round % 2];
        result = plan_batch(&reading, err);
        if (result == 0)
            result =
                pool_for(scope->env->cpus, 1 + reading.filling->count, take_step, &reading, err);
        if (!reading.filling->count)
            break;
    }
    release_batch(&reading.batches[0]);
    release_batch(&reading.batches[1]);
    free(reading.next);
    pq_release(&reading.queue);
    return result;
}
