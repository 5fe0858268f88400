#include "analysis/logs/errors.h"

#include <assert.h>

enum {
    /* An exception's message may have several lines, but a program's prints go on for ever. */
    MOST_LOOSE_LINES = 20,
    MOST_BLANKS = 4 /* in a row, inside an error */
};

#define TRACEBACK "Traceback (most recent call last)"
#define SIGNAL_BEGINS "Process received signal"

static bool starts_crash_message(struct str text)
{
    /* In bytewise order, since this is asked of every word. */
    static const char *const messages[] = {"An error occurred",
                                           "Assertion `",
                                           "Assertion failed",
                                           "BAD TERMINATION",
                                           "Bus error",
                                           "CUDA error",
                                           "Caught signal",
                                           "Check failed",
                                           "Error in ",
                                           "Error termination",
                                           "Exception in thread",
                                           "Fatal Python error",
                                           "Fatal error",
                                           "Floating point exception",
                                           "Illegal instruction",
                                           "KeyboardInterrupt",
                                           "MPI_ABORT",
                                           "NCCL WARN",
                                           "Out of memory",
                                           SIGNAL_BEGINS,
                                           "Program received signal",
                                           "Segmentation fault",
                                           "core dumped",
                                           "forrtl: severe",
                                           "oom-kill",
                                           "out of memory",
                                           "panicked at",
                                           "terminate called"};
    size_t i;
    BISECT(i, COUNT_OF(messages), messages[i][0] < text.data[0]);
    for (; i < COUNT_OF(messages) && messages[i][0] == text.data[0]; i++)
        if (str_starts(text, messages[i]))
            return true;
    return false;
}

/* Whatever tells first decides: "INFO retrying after CUDA error" is no error. */
static bool is_error(const struct log_record *record)
{
    if (record->level == LEVEL_ERROR)
        return true;
    const char *const end = record->output.data + record->level_end;
    for (struct str rest = record->output; rest.data < end;) {
        if (is_letter(rest.data[0]) && starts_crash_message(rest))
            return true;
        if (!take_name_word(&rest).size)
            rest = str_from(rest, 1);
    }
    return false;
}

static bool looks_like_frame(struct str message)
{
    static const char *const starts[] = {" ",
                                         "\t",
                                         "frame #",
                                         "Caused by",
                                         "Exception raised from",
                                         "During handling of the above",
                                         "The above exception was",
                                         "Backtrace",
                                         "Stack trace",
                                         "Current thread 0x",
                                         "Thread 0x",
                                         "*** ",
                                         "goroutine "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (str_starts(message, starts[i]))
            return true;
    return message.size > 1 && message.data[0] == '#' && is_digit(message.data[1]);
}

static bool continues(struct error_matcher *matcher, const struct log_record *record)
{
    const struct str message = record->message;
    const bool stamped = record->stamped;
    if (matcher->in_signal) {
        matcher->in_signal = !str_find(message, "End of error message");
        return str_starts(message, "[");
    }
    if (stamped && !matcher->stamped)
        return false;
    if (looks_like_frame(message))
        return !stamped || matcher->in_traceback || is_error(record);
    if (matcher->in_traceback) {
        matcher->in_traceback = false;
        return true;
    }
    if (stamped || !matcher->loose)
        return false;
    matcher->loose--;
    return true;
}

enum error_part error_match(struct error_matcher *matcher, const struct log_record *record)
{
    const struct str message = record->message;
    const bool stamped = record->stamped;
    matcher->after_stamp |= stamped;
    if (!stamped && !message.size)
        return ERROR_BLANK;
    const bool traceback = memchr(message.data, '(', message.size) && str_find(message, TRACEBACK);
    if (matcher->open && ((traceback && !stamped) || continues(matcher, record))) {
        matcher->in_traceback |= traceback;
        return ERROR_CONTINUES;
    }
    matcher->open = traceback || is_error(record);
    if (!matcher->open)
        return ERROR_NONE;
    matcher->stamped = stamped;
    matcher->in_traceback = traceback;
    matcher->in_signal = str_find(message, SIGNAL_BEGINS);
    matcher->loose = matcher->after_stamp ? MOST_LOOSE_LINES : 0;
    return ERROR_BEGINS;
}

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
