#include "model/log.h"

#include "base/hash.h"

#include <assert.h>
#include <stdlib.h>

enum {
    FORM_STRIDE = 16, /* a fixed count, which the compiler makes one vector */
    LONGEST_FORM = 512
};

enum log_level log_level_named(struct str word)
{
    static const struct keyword levels[] = {
        {"info", LEVEL_BENIGN},    {"debug", LEVEL_BENIGN},   {"warning", LEVEL_BENIGN},
        {"warn", LEVEL_BENIGN},    {"trace", LEVEL_BENIGN},   {"notice", LEVEL_BENIGN},
        {"verbose", LEVEL_BENIGN}, {"success", LEVEL_BENIGN}, {"error", LEVEL_ERROR},
        {"err", LEVEL_ERROR},      {"fatal", LEVEL_ERROR},    {"critical", LEVEL_ERROR},
        {"crit", LEVEL_ERROR},     {"severe", LEVEL_ERROR},   {"panic", LEVEL_ERROR},
        {"ftl", LEVEL_ERROR},      {"wrn", LEVEL_BENIGN}};
    return (enum log_level)keyword_meaning(word, levels, COUNT_OF(levels));
}

size_t log_seal(const struct log *log)
{
    const struct log_worker *workers = log->workers.items;
    (void)workers; /* only the assertions read them */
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
    if (decoder->time == decoder->last_time) { /* no line can raise it */
        while (rest.size && decoder->count < COUNT_OF(decoder->ahead))
            decoder->ahead[decoder->count++] =
                (struct timed_line){NO_TIME, take_whole_line(&rest).size};
        return;
    }
    const struct str bytes = take_whole_line(&rest);
    decoder->ahead[decoder->count++] = (struct timed_line){
        decoder->ops->time(decoder->worker->syntax, bytes, decoder->time, &decoder->cache),
        bytes.size};
}

void log_cursor_seek(struct log_cursor *cursor, struct env *env, const struct log_worker *worker,
                     size_t first, size_t end)
{
    assert(first <= end && end <= worker->stream->span_count);
    cursor->reader.env = env;
    span_reader_aim(&cursor->reader, worker->stream, end);
    cursor->next_span = first;
    cursor->end_span = end;
    memset(cursor->layouts, 0, sizeof cursor->layouts);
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

static void zero_digits(char *restrict out, const char *restrict in)
{
    for (size_t i = 0; i < FORM_STRIDE; i++)
        out[i] = (char)(is_digit(in[i]) ? '0' : in[i]);
}

/* It covers the span, so that no result depends on where the reading began. */
static uint64_t form_of(const struct log_cursor *cursor, struct str text, enum log_detail detail)
{
    char zeroed[LONGEST_FORM];
    for (size_t at = 0; at < text.size; at += FORM_STRIDE) {
        const size_t from = MIN(at, text.size - FORM_STRIDE);
        zero_digits(zeroed + from, text.data + from);
    }
    return hash_bytes(0, zeroed, text.size) + (cursor->next_span << 2 | detail);
}

static bool ends_text(const struct log_record *record, struct str part)
{
    return part.data + part.size == record->text.data + record->text.size;
}

/* Digits matter in counters, in JSON's levels, and where they may have spoilt a stamp. */
static bool has_layout(const struct log_worker *worker, const struct log_record *record)
{
    return !record->counter_count && !str_starts(record->output, "{") &&
           (record->stamped || record->launcher_stamped || !log_worker_timed(worker)) &&
           ends_text(record, record->output) && ends_text(record, record->message);
}

static struct log_layout layout_of(const struct log_record *record, uint64_t form,
                                   enum log_detail detail)
{
    const char *text = record->text.data;
    return (struct log_layout){form,
                               (uint16_t)(record->output.data - text),
                               (uint16_t)(record->stamp.size ? record->stamp.data - text : 0),
                               (uint16_t)record->stamp.size,
                               (uint16_t)(record->message.data - text),
                               (uint16_t)(detail == LOG_LEVEL ? record->level_end : 0),
                               record->launcher_stamped,
                               record->stamped,
                               detail == LOG_LEVEL ? record->level : LEVEL_NONE};
}

static void apply_layout(const struct log_layout *layout, struct log_record *record)
{
    record->output = str_from(record->text, layout->output);
    record->launcher_stamped = layout->launcher_stamped;
    record->counter_count = 0;
    record->stamped = layout->stamped;
    record->stamp = (struct str){record->text.data + layout->stamp, layout->stamp_size};
    record->message = str_from(record->text, layout->message);
    record->level = layout->level;
    record->level_end = layout->level_end;
}

void log_cursor_parse(struct log_cursor *cursor, struct log_record *record, enum log_detail detail)
{
    const struct log_worker *worker = cursor->decoder.worker;
    const struct str text = record->text = cursor->log->ops->text(record->bytes, &cursor->scratch);
    if (detail == LOG_OUTPUT || text.size < FORM_STRIDE || text.size > LONGEST_FORM) {
        cursor->log->ops->parse(worker->syntax, record, detail);
        return;
    }
    const uint64_t form = form_of(cursor, text, detail);
    struct log_layout *layout = &cursor->layouts[form % COUNT_OF(cursor->layouts)];
    if (layout->form == form) {
        apply_layout(layout, record);
        return;
    }
    cursor->log->ops->parse(worker->syntax, record, detail);
    if (has_layout(worker, record))
        *layout = layout_of(record, form, detail);
}

void log_cursor_release(struct log_cursor *cursor)
{
    span_reader_release(&cursor->reader);
    buf_release(&cursor->scratch);
}
