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

int log_errors(struct env *env, const struct log *log, const struct log_worker *worker,
               error_lines_function *each, void *arg, struct error *err)
{
    struct error_matcher matcher = {0};
    struct log_cursor cursor = {log};
    struct log_record record;
    struct buf blanks = {0};
    unsigned blank_count = 0;
    int64_t time = NO_TIME;
    log_cursor_seek(&cursor, env, worker, 0, worker->stream->span_count);
    int result;
    while ((result = log_cursor_next(&cursor, &record, err)) > 0) {
        log_cursor_parse(&cursor, &record, LOG_LEVEL);
        const enum error_part part = error_match(&matcher, &record);
        if (part == ERROR_BLANK) {
            if (blank_count++ < MOST_BLANKS)
                buf_str_add(&blanks, record.bytes);
            continue;
        }
        if (part == ERROR_BEGINS)
            time = record.time;
        assert(part == ERROR_NONE || time != NO_TIME);
        result =
            part == ERROR_CONTINUES && blanks.size ? each(arg, time, buf_str(&blanks), err) : 0;
        if (result == 0 && part != ERROR_NONE)
            result = each(arg, time, record.bytes, err);
        if (result < 0)
            break;
        blanks.size = blank_count = 0;
    }
    if (result == 0)
        result = buf_check(&blanks, err);
    log_cursor_release(&cursor);
    buf_release(&blanks);
    return result;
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
