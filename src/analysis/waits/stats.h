/* What a walk has counted: the calls, and everything that makes its result less than exact. */
#ifndef RANKFS_ANALYSIS_WAITS_STATS_H
#define RANKFS_ANALYSIS_WAITS_STATS_H

#include "model/call_kind.h"

struct walk_stats {
    /* Calls by kind. Those of CALL_WORK are not counted. */
    uint64_t entered[CALL_KIND_COUNT];        /* before the window's end */
    uint64_t left_before[CALL_KIND_COUNT];    /* those of them that ended before its start */
    uint64_t entered_within[CALL_KIND_COUNT]; /* those of them that began within it */
    uint64_t with_records[CALL_KIND_COUNT], without_records[CALL_KIND_COUNT]; /* of messages */

    uint64_t messages; /* send and receive records */
    uint64_t unmatched_sends, unmatched_receives;
    uint64_t cycles;                    /* times that ranks were blocked on each other */
    uint64_t absent_peers;              /* records that name a rank without a trace */
    uint64_t unselected_peers;          /* records that name a rank outside ranks= */
    uint64_t sync_sends_to_nonblocking; /* synchronous sends whose receive is non-blocking */
    int64_t blocked_sends;              /* time that standard sends waited for their receivers */

    uint64_t collectives; /* blocking collective calls */
    uint64_t guessed;     /* those whose dependencies were taken from their times */
    uint64_t mismatched;  /* those that do not pair up with the other members' */
    uint64_t unrecorded;  /* those without a record of their communicator or root */

    size_t other_threads, untimed_threads, timed_threads; /* see enum thread_kind */
    bool nested;                                          /* parallel regions are */
    bool unseen_joins;        /* the barrier that ends a region was not recorded */
    bool threads_communicate; /* several of one rank do */

    int64_t worst_clock_violation; /* the most that a call ended before its cause began */
    bool marks_apart;              /* the sync marks show that the clocks disagree */

    int64_t unlisted_waits; /* time that had no room in the table of waits */
    bool overflowed;        /* too much was in flight, and dependencies were given up */
    bool throttled;         /* the tracer stopped recording some call that matters */
    bool cut_short;         /* some rank's trace is unfinished */
    bool missing_ranks;
};

#endif
