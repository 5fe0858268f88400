/* A run's logs: whose they are, when they were written, and their lines as streams. */
#ifndef RANKFS_FORMATS_LOGS_LOG_H
#define RANKFS_FORMATS_LOGS_LOG_H

#include "formats/logs/scan.h"
#include "run/worker.h"

enum rank_basis {
    RANK_FROM_NAME,
    RANK_FROM_LINES, /* its own [rankN]: */
    RANK_FROM_NODE,  /* that of another log of its node */
    RANK_ASSIGNED
};

struct log_worker {
    struct worker worker;
    enum rank_basis basis;
    const struct run_input *input;
    const struct run_input *sibling, *failure; /* torchrun's other log and error.json, or NULL */
    /*
     * Every line has a time for its key. Those before the first stamp have that stamp's, and those
     * of a file without stamps have the run's start.
     */
    const struct stream *stream;
    char label[16]; /* "[RANK] " */
    size_t label_size;
};

struct log {
    ARRAY(struct log_worker) workers; /* in numeric order */
    struct log_streams streams;
    struct calendar calendar;
    unsigned counting_labels; /* see heads.h */
    int64_t start;
    struct ranges missing; /* ranks that should have a file */
    struct problems problems;
};

/* The whole run's, pinned; or NULL. */
const struct log *log_get(const struct scope *scope, struct error *err);

static inline bool is_timed(const struct log_worker *worker)
{
    return worker->stream->scan.key != NO_TIME;
}

/* Goes through one worker's lines. Zero it, then call log_walk_start as often as needed. */
struct log_walk {
    struct str text; /* the current line, with its line end; valid until the next call */
    int64_t key;

    /* Private: */
    const struct log *log;
    struct span_reader reader;
    size_t next_span;
    struct str rest;
    struct keying keying;
};

/* Through the spans from `first` up to `end`. */
void log_walk_start(struct log_walk *walk, struct env *env, const struct log *log,
                    const struct log_worker *worker, size_t first, size_t end);
int log_walk_next(struct log_walk *walk, struct error *err); /* 1 with a line, or 0 at the end */
void log_walk_release(struct log_walk *walk);

/* workers.tsv */
int log_workers_table(const struct scope *scope, struct buf *out, struct error *err);

#endif
