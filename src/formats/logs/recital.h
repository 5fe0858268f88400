/* A run's lines with their likenesses, span by span, so that all ranks advance together. */
#ifndef RANKFS_FORMATS_LOGS_RECITAL_H
#define RANKFS_FORMATS_LOGS_RECITAL_H

#include "formats/logs/log.h"

struct recited_line {
    int64_t key;
    uint64_t number; /* in its file */
    uint64_t likeness;
    size_t size;   /* of its visible text */
    bool indented; /* behind the launcher's prefix */
};

/* The selected lines of one span. */
struct passage {
    size_t worker; /* an index */
    ARRAY(struct recited_line) lines;
    struct buf text; /* each line's, one after the other */
};

typedef int passage_function(void *arg, const struct passage *passage, struct error *err);

/*
 * Calls `each` in the order of the spans' first keys or, for files without times, first line
 * numbers. The calls are made one at a time, though passages are prepared in parallel.
 */
int recite(const struct scope *scope, const struct log *log, passage_function *each, void *arg,
           struct error *err);

#endif
