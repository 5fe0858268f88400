/* What a run's logs tell of failures, before anybody is judged. It takes one pass over all lines.
 */
#ifndef RANKFS_ANALYSIS_FAILURES_REPORT_H
#define RANKFS_ANALYSIS_FAILURES_REPORT_H

#include "analysis/failures/ending.h"

enum {
    MOST_REPORTED_ERRORS = 10000 /* distinct ones, besides those that are decisive */
};

/* The ranks that have one error at the same place. */
struct shared_error {
    struct incident incident; /* the earliest */
    enum error_place place;
    struct ranges ranks; /* may hold LAUNCHER_RANK */
};

struct log_report {
    const struct log *log;            /* pinned */
    ARRAY(struct log_ending) endings; /* one for each worker, in their order */
    ARRAY(struct shared_error) errors;
    struct statements statements;
    struct arena arena;
};

/* That of the whole run, which has TRAIT_LOG; pinned, or NULL. */
const struct log_report *log_report_get(const struct scope *scope, struct error *err);

#endif
