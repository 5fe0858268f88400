/*
 * Logs as streams (index/stream.h). A record is a line with its line end. A line without a stamp
 * has the key of the line before it, so no merge can part them.
 */
#ifndef RANKFS_FORMATS_LOGS_SCAN_H
#define RANKFS_FORMATS_LOGS_SCAN_H

#include "formats/logs/line.h"
#include "index/index.h"

/* A longer line is broken into pieces of this size. */
#define LONGEST_LOG_LINE ((size_t)16 << 20)

/* A span's state is these flags, and above them a hash of its first line. */
enum {
    SPAN_UNENDED = 1, /* its last line has no line end */
    SPAN_FLAG_BITS = 1
};

/* The `own` part of a scan. Line numbers count from 1, and 0 is none. */
enum log_fact {
    FACT_LINES,
    FACT_FIRST_TIME,
    FACT_FIRST_DATED,     /* the first time that was written with its year, or 0 */
    FACT_UNDATED,         /* how many stamps have no year */
    FACT_STEPS_BACK,      /* how many times are before an earlier line's */
    FACT_FIRST_STEP_BACK, /* a line number */
    FACT_FIRST_BROKEN,    /* the number of the first line that was too long */
    FACT_RANK,            /* 1 + the N of the first [rankN]:, or 0 */
};

/* A zeroed one is empty. */
struct log_streams {
    struct stream **of_input; /* owned; points into the two below */
    struct streams plain, decoded;
};

/*
 * Fills the empty `streams`; release it even on failure. `purpose` names them in the cache. Lines
 * before a file's first stamp have the key NO_TIME.
 */
int log_streams_build(struct log_streams *streams, const struct scope *scope, const char *purpose,
                      const struct calendar *calendar, const struct run_input *const *inputs,
                      size_t count, struct problems *problems, struct error *err);
void log_streams_release(struct log_streams *streams);

/* Consumes a line and its line end. */
static inline struct str take_line(struct str *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    const struct str line = {text->data, end ? (size_t)(end + 1 - text->data) : text->size};
    *text = str_from(*text, line.size);
    return line;
}

/* Gives the lines of a span their keys, one after the other. */
struct keying {
    const struct calendar *calendar;
    int64_t key, last_key;
    struct minute minute;
};

static inline struct keying keying_of(const struct span *span, const struct calendar *calendar)
{
    return (struct keying){calendar, span->first_key, span->last_key};
}

static inline int64_t next_key(struct keying *keying, struct str text)
{
    if (keying->key == keying->last_key)
        return keying->key;
    int64_t time = iso_time(text, keying->calendar, &keying->minute);
    if (time == NO_TIME) {
        struct log_line line;
        line_parse(text, keying->calendar->kinds, &line);
        time = line_time(&line, keying->calendar, keying->key);
    }
    return keying->key = MAX(keying->key, time);
}

#endif
