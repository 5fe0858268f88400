/*
 * Every rank of one job, with what all its logs and the launchers say of its end, and what that
 * makes of it. Standard output and standard error are different runs, and the launcher's output is
 * a third, but only together do they tell whether an error was survived.
 */
#ifndef RANKFS_ANALYSIS_FAILURES_ROSTER_H
#define RANKFS_ANALYSIS_FAILURES_ROSTER_H

#include "analysis/failures/report.h"

/* One run's part in a job. A launcher's output may cover several attempts. */
struct testimony {
    const struct log_report *report;
    int64_t from, to; /* statements with a time count only from `from` up to `to` */
    const char *name; /* NULL, or one that it shares with the same logs of other nodes */
};

enum outcome_of_rank {
    RANK_QUIET, /* it reports no error of consequence, and nothing is known of its end */
    RANK_FINISHED,
    RANK_STOPPED, /* it was told to end */
    RANK_VICTIM,
    RANK_CRASHED,
    RANK_KILLED
};

struct roster_rank {
    uint32_t rank;
    enum outcome_of_rank outcome;
    bool assumed;

    struct incident error;          /* the decisive one; none if it was survived */
    const struct log_ending *erred; /* the log that has it; may be NULL */
    const struct log_ending *spoke; /* the log that has its last words; may be NULL */
    const struct log_ending *main;  /* its log in the run with the most lines; may be NULL */
    const struct statement *exit;   /* may be NULL */
    size_t source;                  /* the testimony that shows its outcome best */
    bool logged, finished;
    bool restarted; /* its log goes on after the launcher saw it fail */
};

/* A zeroed one is empty. It borrows from the reports. */
struct roster {
    ARRAY(struct roster_rank) ranks; /* ascending */
    struct ranges unlisted;          /* ranks that must exist, and of which nothing is known */
    size_t counts[RANK_KILLED + 1];  /* by outcome */
    bool timed_out;                  /* a rank gave up waiting */
    struct map survived;             /* has the signatures of the errors that some rank survived */

    struct incident unlabelled; /* an error in a launcher's output that is some rank's */
    size_t unlabelled_source;
    /* The last statement of each kind, or NULL; and the testimony that has it. */
    const struct statement *stated[PHRASE_CANCELLED + 1];
    size_t stated_source[PHRASE_CANCELLED + 1];
};

/* Release the roster even on failure. */
int roster_build(struct roster *roster, const struct testimony *testimonies, size_t count,
                 struct error *err);
void roster_release(struct roster *roster);

struct roster_rank *roster_find(const struct roster *roster, uint32_t rank); /* NULL if absent */

/* How many ranks the job has at least. */
static inline uint64_t roster_size(const struct roster *roster)
{
    return roster->ranks.count + ranges_size(&roster->unlisted);
}

#endif
