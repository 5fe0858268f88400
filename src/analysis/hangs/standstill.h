/*
 * Who waits for whom at the end of a history.
 *
 * With tensor groups {0,1} and {2,3} and data groups {0,2} and {1,3}, say that rank 3 stops before
 * its tensor group's collective. Rank 2 waits there. Ranks 0 and 1 go on to their data groups, and
 * wait for 2 and 3. So 2 and 3 are both missing somewhere, but only 3 is idle.
 */
#ifndef RANKFS_ANALYSIS_HANGS_STANDSTILL_H
#define RANKFS_ANALYSIS_HANGS_STANDSTILL_H

#include "analysis/hangs/wait_graph.h"
#include "model/history/history.h"

/* Of several that apply to a rank, the last counts. */
enum stance {
    STANCE_IDLE,       /* it is in no recorded operation */
    STANCE_UNSURE,     /* it may be idle, or wait for a rank that the records do not show */
    STANCE_UNANSWERED, /* it waits, and only ranks without a record can be missing */
    STANCE_JAMMED,     /* it is in an operation that all have reached, and that does not end */
    STANCE_WAITING,    /* for a rank that has a record */
    STANCE_STUCK,      /* it is in a collective that its peers have finished, or it alone has not
                          started one */
    STANCE_STALE       /* its peers' records prove that it went on after its own was made */
};

struct standing {
    enum stance stance;
    bool awaited;
    bool late;      /* it entered its last collective only after the others had given up */
    bool unstarted; /* it is stuck before its collective, and not in it */
    bool guessed;   /* whom it waits for is less than certain */
    bool in_cycle;  /* it and others wait for each other, and for nobody else */

    /* The collective that it missed or is stuck in, if `sequence` is not 0. */
    uint32_t group;
    uint64_t sequence;
    int64_t since; /* when the first rank began to wait in that group */
};

struct standstill {
    const struct history *history;
    struct standing *ranks;  /* one for each of the history's */
    struct wait_graph graph; /* of the history's ranks and groups */
    uint64_t widest_lag;     /* how many collectives a blind group's members are apart at most */
    bool staggered;          /* some blind group's members are in three or more places */
};

/* Call standstill_release even if this fails. */
int standstill_find(struct standstill *standstill, const struct history *history,
                    struct error *err);
void standstill_release(struct standstill *standstill);

#endif
