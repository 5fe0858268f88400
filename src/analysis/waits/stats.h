/* What a walk has counted: the calls, and everything that makes its result less than exact. */
#ifndef RANKFS_ANALYSIS_WAITS_STATS_H
#define RANKFS_ANALYSIS_WAITS_STATS_H

#include "model/call_kind.h"

/* Why nothing can be said of whom a call waited for. */
enum doubt {
    DOUBT_NONE,
    DOUBT_NO_SEND,    /* for its receive */
    DOUBT_NO_RECEIVE, /* for its send */
    DOUBT_CIRCLE,     /* the call that it pairs with comes only after it */
    DOUBT_COLLECTIVE, /* some member has no call to go with it */
    DOUBT_REQUEST,    /* it waits for a request that no known call has started */
    DOUBT_PARTNER,    /* it names none, and the times show none */
    DOUBT_COUNT
};

/* What was taken from the order and the times of calls, because no record says it. */
enum inference {
    INFERRED_RECEIVER,   /* when a late receiver got ready, or in which call its sender waited */
    INFERRED_MESSAGE,    /* which call receives it */
    INFERRED_COMPLETION, /* of a non-blocking collective */
    INFERRED_MEMBERS,    /* of a collective: all ranks */
    INFERRED_OVERLAP,    /* of a collective: those that are in it at the same time */
    INFERRED_PARTNER,    /* of an exchange or a one-sided call */
    INFERRED_POLLING,    /* that a run of polls is a wait */
    INFERENCE_COUNT
};

/* Calls within the window, and their time. */
struct call_sum {
    uint64_t count;
    int64_t ns, longest;
    uint32_t name; /* of the longest */
};

struct walk_stats {
    /* Calls by kind. Those of CALL_WORK are not counted. */
    uint64_t entered[CALL_KIND_COUNT];        /* before the window's end */
    uint64_t left_before[CALL_KIND_COUNT];    /* those of them that ended before its start */
    uint64_t entered_within[CALL_KIND_COUNT]; /* those of them that began within it */
    uint64_t with_records[CALL_KIND_COUNT], without_records[CALL_KIND_COUNT]; /* of messages */

    uint64_t messages;                  /* send and receive records */
    uint64_t absent_peers;              /* records that name a rank without a trace */
    uint64_t unselected_peers;          /* records that name a rank outside ranks= */
    uint64_t sync_sends_to_nonblocking; /* synchronous sends whose receive is non-blocking */
    int64_t blocked_sends;              /* time that standard sends waited for their receivers */

    int64_t unnamed_gain; /* what collectives without a communicator have added to paths */
    uint64_t guessed;     /* collective calls that were left before some member had entered */

    struct call_sum doubts[DOUBT_COUNT], inferences[INFERENCE_COUNT];
    int64_t doubt;          /* the time of all `doubts` */
    struct call_sum pauses; /* in which the tracer held a thread up */
    struct call_sum
        blocked;        /* calls that wait, for nothing that is recorded, and count as useful */
    bool follows_tasks; /* their switches are recorded */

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
