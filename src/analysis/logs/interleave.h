/*
 * Reads all workers' lines with their signatures, span by span, so that the ranks advance together.
 * Spans come in the order of their first times or, in files without times, first line numbers.
 */
#ifndef RANKFS_ANALYSIS_LOGS_INTERLEAVE_H
#define RANKFS_ANALYSIS_LOGS_INTERLEAVE_H

#include "model/log.h"

struct hashed_line {
    int64_t time;
    uint64_t number; /* in its file */
    uint64_t signature;
    size_t size;   /* of its text */
    bool indented; /* behind the launcher's prefix */
};

/* The selected lines of one span. */
struct hashed_span {
    size_t worker; /* an index */
    ARRAY(struct hashed_line) lines;
    struct buf text; /* each line's, one after the other */
};

typedef int hashed_span_function(void *arg, const struct hashed_span *span, struct error *err);

/* The calls of `each` are made one at a time, though the spans are hashed in parallel. */
int log_interleave(const struct scope *scope, const struct log *log, hashed_span_function *each,
                   void *arg, struct error *err);

#endif
