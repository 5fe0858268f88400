#include "formats/logs/incident.h"

#include "base/array.h"

enum {
    /* An exception's message may have several lines, but a program's prints go on for ever. */
    MOST_LOOSE_LINES = 20
};

#define TRACEBACK "Traceback (most recent call last)"
#define SIGNAL_BEGINS "Process received signal"

static bool starts_with_any(struct str text, const char *const *phrases, size_t count)
{
    for (size_t i = 0; i < count && text.size; i++)
        if (text.data[0] == phrases[i][0] && str_starts(text, phrases[i]))
            return true;
    return false;
}

static bool starts_alarm(struct str text)
{
    static const char *const alarms[] = {"Segmentation fault",
                                         "Bus error",
                                         "Floating point exception",
                                         "Illegal instruction",
                                         "core dumped",
                                         "terminate called",
                                         SIGNAL_BEGINS,
                                         "Program received signal",
                                         "Caught signal",
                                         "Exception in thread",
                                         "Fatal Python error",
                                         "Fatal error",
                                         "Check failed",
                                         "Assertion `",
                                         "Assertion failed",
                                         "MPI_ABORT",
                                         "An error occurred",
                                         "NCCL WARN",
                                         "CUDA error",
                                         "out of memory",
                                         "Out of memory",
                                         "oom-kill",
                                         "forrtl: severe",
                                         "panicked at",
                                         "BAD TERMINATION",
                                         "KeyboardInterrupt",
                                         "Error in ",
                                         "Error termination"};
    return starts_with_any(text, alarms, COUNT_OF(alarms));
}

/* Solvers print "L2 error: 1.2e-05". */
static bool precedes_measure(struct str rest)
{
    while (str_take(&rest, " ") || str_take(&rest, ":") || str_take(&rest, "="))
        continue;
    struct str word = str_take_word(&rest);
    word.size -= str_ends(word, ",");
    double real;
    int64_t whole;
    return str_to_double(word, &real) && !str_to_i64(word, &whole);
}

/* A level is in capitals, or is set off as in "error:", "[Error]" and "level=error". */
static bool is_set_off(struct str word, struct str rest, struct str before)
{
    return (word.size > 1 && word.data[1] >= 'A' && word.data[1] <= 'Z') || str_starts(rest, ":") ||
           str_starts(rest, "]") || str_starts(rest, "\"") || str_is(before, "level");
}

/* The first word that tells decides: "INFO retrying after error: ..." is no error. */
static bool is_error(const struct log_line *line)
{
    if (line->own.kind && line->own.level)
        return strchr("EFC", line->own.level);
    struct str before = STR("");
    for (struct str rest = line->said; rest.size;) {
        const struct str from_word = rest, word = take_name_word(&rest);
        if (!word.size)
            rest = str_from(rest, 1);
        if (!word.size || !is_letter(word.data[0]))
            continue;
        if (starts_alarm(from_word))
            return true;
        const enum level level = is_set_off(word, rest, before) ? level_of(word) : LEVEL_NONE;
        if (level == LEVEL_BENIGN)
            return false;
        if ((level == LEVEL_ERROR ||
             (str_starts(rest, ":") && (str_ends(word, "Error") || str_ends(word, "Exception")))) &&
            !precedes_measure(rest))
            return true;
        before = word;
    }
    return false;
}

/* What follows the stamp, and glog's "4711 file.cc:88] ". */
static struct str body_of(const struct log_line *line)
{
    struct str body = line->message;
    if (!line->own.kind)
        return body;
    if (line->own.level)
        str_take_until(&body, ']');
    str_take(&body, "]");
    str_take(&body, " ");
    return body;
}

static bool looks_like_frame(struct str body)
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
    return starts_with_any(body, starts, COUNT_OF(starts)) ||
           (body.size > 1 && body.data[0] == '#' && is_digit(body.data[1]));
}

static bool continues(struct incident *incident, const struct log_line *line, struct str body)
{
    const bool stamped = line->own.kind;
    if (incident->in_signal) {
        incident->in_signal = !str_find(body, "End of error message");
        return str_starts(body, "[");
    }
    if (stamped && !incident->stamped)
        return false;
    if (looks_like_frame(body))
        return !stamped || incident->in_traceback || is_error(line);
    if (incident->in_traceback) {
        incident->in_traceback = false;
        return true;
    }
    if (stamped || !incident->loose)
        return false;
    incident->loose--;
    return true;
}

enum verdict incident_judge(struct incident *incident, struct str visible)
{
    struct log_line line;
    line_parse(visible, incident->kinds, &line);
    const struct str body = body_of(&line);
    const bool stamped = line.own.kind;
    incident->after_stamp |= stamped;
    if (!stamped && !body.size)
        return LINE_BLANK;
    const bool traceback = memchr(body.data, '(', body.size) && str_find(body, TRACEBACK);
    if (incident->open && ((traceback && !stamped) || continues(incident, &line, body))) {
        incident->in_traceback |= traceback;
        return LINE_CONTINUES_INCIDENT;
    }
    incident->open = traceback || is_error(&line);
    if (!incident->open)
        return LINE_ORDINARY;
    incident->stamped = stamped;
    incident->in_traceback = traceback;
    incident->in_signal = str_find(body, SIGNAL_BEGINS);
    incident->loose = incident->after_stamp ? MOST_LOOSE_LINES : 0;
    return LINE_BEGINS_INCIDENT;
}
