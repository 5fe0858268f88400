/*
 * Each wait with what explains it, in a scratch file that is read forwards and backwards.
 *
 * Since the two workers last synchronised, the delayer has done more work than the waiter in some
 * sites, and has waited itself. The wait is shared out in proportion. For example:
 *
 *     delayer   foo 6 s, waits 2 s, sends
 *     waiter    foo 2 s, bar 2 s, waits 4 s
 *
 * The delay is 4 s of foo and 2 s of waiting, so the scale is 4 / 6.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_DELAY_LOG_H
#define RANKFS_ANALYSIS_CAUSES_DELAY_LOG_H

#include "analysis/waits/sync_log.h"
#include "base/array.h"
#include "base/scratch.h"

/* The work that the delayer did in one site beyond the waiter's. */
struct delay_part {
    double ns;
    int64_t at; /* when the delayer last entered the site */
    uint64_t site;
};

/* A point has one for each member but its delayer, even if that member did not wait. */
struct delay {
    uint32_t waiter, delayer;
    uint32_t opener;     /* of a team */
    uint32_t path;       /* in which the waiter waited */
    int64_t end, ns;     /* of the wait */
    int64_t from, until; /* the delayer's interval */
    double passed_on;    /* the delayer's own waiting in it */
    double total;        /* that and the parts */
    double net;          /* all its work less all the waiter's, in whichever sites */
    double scale;        /* the waiting that each nanosecond of those caused here */
    uint32_t part_count;
    uint16_t kind; /* an enum sync_kind */
    bool ends_point;
    bool expected; /* the waiter is a master, which is meant to wait for this */
};

/*
 * For the findings: the share of the wait that is due to the delayer's work, and not to its own
 * waiting. Where the two run different code, the parts have all of the delayer's, and overstate it.
 */
static inline double delay_work_share(const struct delay *delay)
{
    const double work = MIN(MAX(delay->net, 0), delay->total - delay->passed_on);
    return delay->passed_on > 0 ? work / (work + delay->passed_on) : 1;
}

int delay_log_add(struct scratch *log, const struct delay *delay, const struct delay_part *parts,
                  struct error *err);

/* What it gets is valid during the call. It stops the reading by failing. */
typedef int delay_visitor(void *arg, const struct delay *delay, const struct delay_part *parts,
                          struct error *err);

/* Both are thread-safe. */
int delay_log_forwards(const struct scratch *log, delay_visitor *visit, void *arg,
                       struct error *err);
int delay_log_backwards(const struct scratch *log, delay_visitor *visit, void *arg,
                        struct error *err);

#endif
