#include "analysis/logs/errors.h"

#include <assert.h>

enum {
    MOST_BLANKS = 4 /* in a row, inside an error */
};

static int take_record(struct error_search *search, const struct log_record *record,
                       error_lines_function *each, void *arg, struct error *err)
{
    const enum error_part part = error_match(&search->at.matcher, record);
    if (part == ERROR_BLANK) {
        if (search->at.blank_count++ < MOST_BLANKS)
            buf_str_add(&search->blanks, record->bytes);
        return buf_check(&search->blanks, err);
    }
    if (part == ERROR_BEGINS)
        search->at.time = record->time;
    assert(part == ERROR_NONE || search->at.time != NO_TIME);
    if (part == ERROR_CONTINUES && search->blanks.size &&
        each(arg, search->at.time, buf_str(&search->blanks), err) < 0)
        return error_code(err);
    search->blanks.size = search->at.blank_count = 0;
    return part == ERROR_NONE ? 0 : each(arg, search->at.time, record->bytes, err);
}

int log_errors(struct env *env, const struct log *log, const struct log_worker *worker,
               struct error_search *search, size_t end, error_lines_function *each, void *arg,
               struct error *err)
{
    assert(search->at.next_span <= end && end <= worker->stream->span_count);
    struct log_cursor cursor = {log};
    struct log_record record;
    log_cursor_seek(&cursor, env, worker, search->at.next_span, end);
    int result;
    while ((result = log_cursor_next(&cursor, &record, err)) > 0) {
        log_cursor_parse(&cursor, &record, LOG_LEVEL);
        result = take_record(search, &record, each, arg, err);
        if (result < 0)
            break;
    }
    search->at.next_span = end;
    log_cursor_release(&cursor);
    return result;
}

void error_search_pack(const struct error_search *search, struct buf *out)
{
    buf_add(out, &search->at, sizeof search->at);
    pack_bytes(out, search->blanks.data, search->blanks.size);
}

void error_search_unpack(struct error_search *search, struct unpacker *in)
{
    unpack(in, &search->at, sizeof search->at);
    buf_str_add(&search->blanks, unpack_bytes(in));
    in->failed |= search->blanks.failed;
}

void error_search_release(struct error_search *search)
{
    buf_release(&search->blanks);
    *search = (struct error_search){0};
}

int log_reported_error(struct env *env, const struct log *log, const struct log_worker *worker,
                       error_lines_function *each, void *arg, struct error *err)
{
    if (!worker->failure)
        return 0;
    struct log_failure failure = {0};
    int result = log->ops->read_failure(env, worker, &failure, err);
    if (failure.time == NO_TIME)
        failure.time = log_worker_timed(worker) ? worker->latest : log->start;
    if (result == 0 && failure.text.size)
        result = each(arg, failure.time, buf_str(&failure.text), err);
    buf_release(&failure.text);
    return result;
}
