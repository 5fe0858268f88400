/*
 * What one rank was doing when its trace ended, and whom it waited for.
 *
 * Tracers record a receive's sender and a collective's communicator only when the call returns. So
 * those of the open call are inferred: if the rank has been at this point of its loop before, and
 * always met the same partners there, it is taken to wait for them again.
 */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_STOP_H
#define RANKFS_ANALYSIS_HANGS_TRACE_STOP_H

#include "analysis/calls/messages.h"
#include "analysis/trace/ending.h"

enum stop_state {
    STOP_BUSY,       /* in no call that waits for another rank */
    STOP_MESSAGE,    /* in a send or a receive, or waiting or polling for a request */
    STOP_COLLECTIVE, /* MPI_Init is one */
    STOP_FINALIZING,
    STOP_FINISHED
};

enum {
    MOST_PEERS = 8,
    MOST_COUNTED_PEERS = 64,
    MOST_PASSES = 3
};

/* World ranks. A zeroed one is empty. */
struct peers {
    uint32_t ranks[MOST_PEERS];
    uint32_t count;
};

struct stop {
    /* Set by stop_glance: */
    uint32_t rank;
    size_t worker; /* the thread that speaks for the rank */
    enum ending_kind ending;
    uint32_t signal, function; /* the program's innermost; either may be STRTAB_NONE */
    uint64_t position;         /* as in the ending */
    int64_t time;
    bool may_wait; /* an open call may wait for another rank */
    bool faulted;  /* the signal is its own error's */

    /* Set by stop_examine: */
    enum stop_state state;
    uint32_t call;          /* the name of the call that it waits in */
    int64_t waited;         /* there, in ns; NO_TIME if the time of the end is not known */
    int64_t longest_wait;   /* in any earlier call */
    struct peers receivers; /* of the open call's sends, as recorded */
    struct peers senders;   /* of its receives, as inferred */
    bool only_sends;        /* so it waits for nobody but those that it has sent to */
    uint32_t communicator;  /* of its collective: an index + 1, or 0 if that is not known */
    uint64_t collectives;   /* how many blocking ones it has completed, on any communicator */
    uint64_t barriers;      /* how many of those were all-to-all */
    uint32_t last_collective, last_function; /* the last of them, and where it was called */
    bool uses_parts;                         /* some were on a communicator that lacks ranks */

    /* What its history says of the place where it ends; times are NO_TIME where there is none: */
    uint64_t spot;               /* a hash of the call path, and of the call that has just ended */
    int64_t last_time;           /* when it got there */
    int64_t shortest_stay;       /* at that spot before */
    int64_t passed[MOST_PASSES]; /* when it entered the open call before, the latest first */
    bool in_library;             /* it is in a call that communicates */
    bool amid_records;           /* that call has received, or lacks the send that it begins with */

    /* Private: */
    struct map messages; /* by peer: those sent << 32 | those received */
    bool uncounted;      /* it may have sent messages that are not in there */
};

/*
 * Looks only at the ends of the rank's threads. `timeline` must have no selectors.
 * `has_faults` says whether any of its names has NAME_FAULT.
 */
int stop_glance(struct stop *stop, const struct timeline *timeline, const struct rank_workers *rank,
                bool has_faults, struct error *err);

/* Reads all the events of the stop's thread. */
int stop_examine(struct stop *stop, const struct timeline *timeline, size_t rank_count,
                 struct error *err);

/*
 * How many messages `sender` has sent that `receiver` has not received; 0 if that is not known.
 * Below 0 if the receiver has more than the sender's trace holds.
 */
int64_t messages_in_flight(const struct stop *sender, const struct stop *receiver);

void stop_release(struct stop *stop);

#endif
