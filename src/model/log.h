/*
 * A run's logs: each worker's lines as a stream, and a cursor that reads them as records. A format
 * that provides one gets every view of logs. It makes the log the first member of a memo value.
 *
 *     struct log_cursor cursor = {log};
 *     log_cursor_seek(&cursor, env, worker, first_span, end_span);    as often as needed
 *     while ((found = log_cursor_next(&cursor, &record, err)) > 0)
 *         log_cursor_parse(&cursor, &record, LOG_LEVEL);              if its text is wanted
 *     log_cursor_release(&cursor);
 *
 * A record is one line, and its time is its key in the stream: the latest stamp so far. So a line
 * without a stamp has the time of the line before it, and no merge can part the two. Lines before
 * the first stamp have that stamp's time, and those of a file without stamps have the run's start.
 * A stamp beyond its span's last key is wild, and counts for nothing.
 */
#ifndef RANKFS_MODEL_LOG_H
#define RANKFS_MODEL_LOG_H

#include "base/stamp/cache.h"
#include "base/words.h"
#include "index/stream.h"
#include "run/run.h"
#include "run/worker.h"

#define NO_RANK UINT32_MAX
#define LAUNCHER_RANK (UINT32_MAX - 1) /* has the lines that are no rank's */

enum log_level {
    LEVEL_NONE,   /* the line states none */
    LEVEL_BENIGN, /* up to a warning */
    LEVEL_ERROR
};

/* The level that this word names, in any case. */
enum log_level log_level_named(struct str word);

/* How much of a record to parse. Each includes those before it, and costs more. */
enum log_detail {
    LOG_OUTPUT,
    LOG_MESSAGE,
    LOG_LEVEL
};

enum {
    MOST_LOG_COUNTERS = 3
};

/*
 *     [1,3]<stdout>:2025-03-04 09:15:02 ERROR lost rank 5
 *     |text         |output             |message
 */
struct log_record {
    int64_t time;
    uint32_t rank;
    struct str bytes; /* as written, with the line end if there is one */

    /* From LOG_OUTPUT on: */
    struct str text;       /* as a terminal would show it, without the line end */
    struct str output;     /* what the program wrote: the text behind the launcher's prefix */
    bool launcher_stamped; /* that prefix has a time */
    /* Numbers in front of the output that look like a launcher's labels, but count steps. */
    uint64_t counters[MOST_LOG_COUNTERS];
    unsigned counter_count;

    /* From LOG_MESSAGE on: */
    bool stamped;       /* by the program */
    struct str stamp;   /* if it is */
    struct str message; /* what follows the stamp; the output if there is none */

    /* With LOG_LEVEL: */
    enum log_level level;
    size_t level_end; /* how much of the output it took to tell; 0 if the stamp states it */
};

/* Where a worker's rank comes from. */
enum rank_basis {
    RANK_FROM_NAME,
    RANK_FROM_LINES, /* its own [rankN]: */
    RANK_FROM_NODE,  /* that of another log of its node */
    RANK_ASSIGNED
};

/* One file, or one rank's lines in a file. A rank may have several, which are twins. */
struct log_worker {
    struct worker id;
    enum rank_basis basis;
    uint32_t own_rank;               /* the number by which the program knows itself, or NO_RANK */
    const struct run_input *input;   /* borrowed, as are the next three */
    const struct run_input *failure; /* the launcher's report of how it failed, or NULL */
    const struct stream *stream;
    const struct log_syntax *syntax; /* the format's own: how its lines are written */
    bool shares_input;               /* with other ranks */
    uint64_t line_count;
    int64_t earliest, latest; /* of its stamps; NO_TIME without any */
};

static inline bool log_worker_timed(const struct log_worker *worker)
{
    return worker->latest != NO_TIME;
}

/* A span's state is these flags, and above them a hash of its first line. */
enum {
    SPAN_UNENDED = 1, /* its last line has no line end */
    SPAN_FLAG_BITS = 1
};

/* What a worker's `failure` says. A zeroed one is empty. */
struct log_failure {
    int64_t time;    /* or NO_TIME */
    struct buf text; /* lines; empty if the file has nothing to tell */
};

struct log_ops {
    /*
     * The time that a line states, or NO_TIME. `before` is that of the line before it. It leaves in
     * the cache what gives the same time, for the lines that begin alike.
     */
    int64_t (*time)(const struct log_syntax *syntax, struct str bytes, int64_t before,
                    struct stamp_cache *cache);
    /* A line's text. It lies in `bytes` or in `scratch`, which the caller checks. */
    struct str (*text)(struct str bytes, struct buf *scratch);
    /* Sets the parts of the record that follow from its text. */
    void (*parse)(const struct log_syntax *syntax, struct log_record *record,
                  enum log_detail detail);
    /* Consumes a stamp at any place in a text. `level` is set to the letter in it, or to 0. */
    bool (*take_stamp)(const struct log_syntax *syntax, struct str *text, char *level);
    /* Fills the empty `failure`. What is wrong with the file is already among the problems. */
    int (*read_failure)(struct env *env, const struct log_worker *worker,
                        struct log_failure *failure, struct error *err);
};

struct log {
    const struct log_ops *ops;
    ARRAY(struct log_worker) workers; /* in numeric order */
    int64_t start;                    /* the earliest stamp, or 0 */
    struct ranges missing;            /* ranks that should have a file */
    struct problems problems;
    uint64_t launch, batch; /* as in model/finding.h */
    uint64_t identity;      /* a hash of what the times depend on besides the streams' bytes */

    /*
     * Only in a log of the files' heads, and only if no later line can change a worker's rank, its
     * first key, or whether it has stamps: what indexes the whole files. Else such a log is of no
     * use, and may be empty.
     */
    const struct scanner *scanner;
};

/* Call when the log is complete. Returns what it costs, without its streams. */
size_t log_seal(const struct log *log);
void log_release(struct log *log);

/* The records of one span whose bytes are at hand. */
struct log_decoder {
    const struct log_ops *ops;
    const struct log_worker *worker;
    struct str rest;
    int64_t time, last_time;
    struct stamp_cache cache;
    struct timed_line ahead[32]; /* from `next` to `count`: the lines at the front of `rest` */
    size_t next, count;
};

static inline struct log_decoder log_decoder(const struct log *log, const struct log_worker *worker,
                                             const struct span *span, const char *bytes)
{
    return (struct log_decoder){
        log->ops, worker, {bytes, span->length}, span->first_key, span->last_key};
}

/* For log_decode: fills `ahead` with at least one line. */
void log_decoder_refill(struct log_decoder *decoder);

/* Sets the next record's time, rank and bytes. False at the end. */
static inline bool log_decode(struct log_decoder *decoder, struct log_record *record)
{
    if (!decoder->rest.size)
        return false;
    if (decoder->next == decoder->count)
        log_decoder_refill(decoder);
    const struct timed_line line = decoder->ahead[decoder->next++];
    record->bytes = (struct str){decoder->rest.data, line.size};
    decoder->rest = str_from(decoder->rest, line.size);
    if (line.time <= decoder->last_time)
        decoder->time = MAX(decoder->time, line.time);
    record->time = decoder->time;
    record->rank = decoder->worker->id.rank;
    return true;
}

/* How a line was parsed. The offsets count from the start of its text. */
struct log_layout {
    uint64_t form; /* a hash of the text with zeros for its digits, of its span and of the detail */
    uint16_t output, stamp, stamp_size, message, level_end;
    bool launcher_stamped, stamped;
    enum log_level level;
};

/* Yields one worker's records in order. Zero it, then set `log`. Not thread-safe. */
struct log_cursor {
    const struct log *log;

    /* Private: */
    struct span_reader reader;
    size_t next_span, end_span;
    struct log_decoder decoder;
    struct buf scratch;
    struct log_layout layouts[64]; /* by form: lines that differ only in digits are parsed once */
};

/* Turns to the worker's spans from `first` up to `end`. */
void log_cursor_seek(struct log_cursor *cursor, struct env *env, const struct log_worker *worker,
                     size_t first, size_t end);

/* 1 with a record as from log_decode, which is valid until the next call; or 0 at the end. */
int log_cursor_next(struct log_cursor *cursor, struct log_record *record, struct error *err);

/* Sets the rest of that record, as far as `detail`. Lack of memory fails the next log_cursor_next.
 */
void log_cursor_parse(struct log_cursor *cursor, struct log_record *record, enum log_detail detail);

void log_cursor_release(struct log_cursor *cursor);

#endif
