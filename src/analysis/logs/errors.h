/*
 * Finds the errors in a log. An error is a line that reports one, with the lines that belong to it:
 * a traceback, a stack's frames, chained exceptions.
 */
#ifndef RANKFS_ANALYSIS_LOGS_ERRORS_H
#define RANKFS_ANALYSIS_LOGS_ERRORS_H

#include "analysis/logs/error_matcher.h"

/* Gets one or more lines of an error, as written. `time` is that of the error's first line. */
typedef int error_lines_function(void *arg, int64_t time, struct str lines, struct error *err);

/* How far the search of one log has come. A zeroed one is at its start. */
struct error_search {
    struct {
        uint64_t next_span;
        struct error_matcher matcher;
        int64_t time; /* of the error that began last */
        unsigned blank_count;
    } at;              /* plain data */
    struct buf blanks; /* owned; the lines that belong to that error if it goes on */
};

/*
 * Calls `each` for the errors in the worker's spans up to `end`, in their order. Searching a log
 * in several steps gives the same calls as in one, so a log that has grown costs its new spans.
 */
int log_errors(struct env *env, const struct log *log, const struct log_worker *worker,
               struct error_search *search, size_t end, error_lines_function *each, void *arg,
               struct error *err);

void error_search_pack(const struct error_search *search, struct buf *out);
void error_search_unpack(struct error_search *search, struct unpacker *in);
void error_search_release(struct error_search *search);

/* The same for what the launcher reported of it. Without a time, that counts as its last line. */
int log_reported_error(struct env *env, const struct log *log, const struct log_worker *worker,
                       error_lines_function *each, void *arg, struct error *err);

#endif
