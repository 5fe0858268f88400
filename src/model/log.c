#include "model/log.h"

#include <assert.h>
#include <stdlib.h>

enum log_level log_level_named(struct str word)
{
    static const struct keyword levels[] = {
        {"info", LEVEL_BENIGN},    {"debug", LEVEL_BENIGN},   {"warning", LEVEL_BENIGN},
        {"warn", LEVEL_BENIGN},    {"trace", LEVEL_BENIGN},   {"notice", LEVEL_BENIGN},
        {"verbose", LEVEL_BENIGN}, {"success", LEVEL_BENIGN}, {"error", LEVEL_ERROR},
        {"err", LEVEL_ERROR},      {"fatal", LEVEL_ERROR},    {"critical", LEVEL_ERROR},
        {"crit", LEVEL_ERROR},     {"severe", LEVEL_ERROR},   {"panic", LEVEL_ERROR}};
    return (enum log_level)keyword_meaning(word, levels, COUNT_OF(levels));
}

size_t log_seal(const struct log *log)
{
    const struct log_worker *workers = log->workers.items;
    for (size_t i = 0; i < log->workers.count; i++) {
        assert(workers[i].stream && workers[i].syntax);
        assert(i == 0 || worker_compare(workers[i - 1].id, workers[i].id) < 0);
        assert(!log_worker_timed(&workers[i]) || workers[i].earliest >= log->start);
    }
    return log->workers.capacity * sizeof *workers + problems_cost(&log->problems);
}

void log_release(struct log *log)
{
    free(log->workers.items);
    ranges_release(&log->missing);
    problems_release(&log->problems);
}

void log_decoder_refill(struct log_decoder *decoder)
{
    struct str rest = decoder->rest;
    decoder->next = 0;
    decoder->count =
        stamp_cache_lines(&decoder->cache, rest, decoder->ahead, COUNT_OF(decoder->ahead));
    if (decoder->count)
        return;
    const struct str bytes = take_whole_line(&rest);
    const int64_t time =
        decoder->time == decoder->last_time
            ? NO_TIME
            : decoder->ops->time(decoder->worker->syntax, bytes, decoder->time, &decoder->cache);
    decoder->ahead[decoder->count++] = (struct timed_line){time, bytes.size};
}

void log_cursor_seek(struct log_cursor *cursor, struct env *env, const struct log_worker *worker,
                     size_t first, size_t end)
{
    assert(first <= end && end <= worker->stream->span_count);
    cursor->reader.env = env;
    span_reader_aim(&cursor->reader, worker->stream, end);
    cursor->next_span = first;
    cursor->end_span = end;
    cursor->decoder = (struct log_decoder){.worker = worker};
}

int log_cursor_next(struct log_cursor *cursor, struct log_record *record, struct error *err)
{
    if (cursor->scratch.failed)
        return FAIL_MEMORY(err);
    while (!log_decode(&cursor->decoder, record)) {
        if (cursor->next_span == cursor->end_span)
            return 0;
        if (pool_check(cursor->reader.env->cpus, err) < 0)
            return error_code(err);
        const char *bytes = span_read(&cursor->reader, cursor->next_span++, err);
        if (!bytes)
            return error_code(err);
        cursor->decoder =
            log_decoder(cursor->log, cursor->decoder.worker, &cursor->reader.span, bytes);
    }
    return 1;
}

void log_cursor_parse(struct log_cursor *cursor, struct log_record *record, enum log_detail detail)
{
    record->text = cursor->log->ops->text(record->bytes, &cursor->scratch);
    cursor->log->ops->parse(cursor->decoder.worker->syntax, record, detail);
}

void log_cursor_release(struct log_cursor *cursor)
{
    span_reader_release(&cursor->reader);
    buf_release(&cursor->scratch);
}
