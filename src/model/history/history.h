/*
 * The history of a job's communication: the last collectives, sends and receives of each rank, as
 * far as the rank left a record of them. Collectives match by their group and their number in it.
 *
 * A format describes one rank at a time (model/history/record.h). What is kept of a collective is
 * four bytes for each rank, and ranks that made the same calls share those.
 */
#ifndef RANKFS_MODEL_HISTORY_HISTORY_H
#define RANKFS_MODEL_HISTORY_HISTORY_H

#include "base/map.h"
#include "base/ranges.h"
#include "base/strtab.h"
#include "run/memory_limit.h"
#include "run/problem.h"

#define NO_PEER UINT32_MAX

enum operation_kind {
    OPERATION_MEETING, /* a collective that no member finishes before all have entered it */
    OPERATION_ROOTED,  /* one that some may finish earlier, such as a broadcast */
    OPERATION_SEND,
    OPERATION_RECEIVE
};

static inline bool is_collective_kind(enum operation_kind kind)
{
    return kind == OPERATION_MEETING || kind == OPERATION_ROOTED;
}

enum operation_state {
    OPERATION_ENTERED, /* the recorder does not know what became of it */
    OPERATION_QUEUED,  /* not finished, and not known to have started */
    OPERATION_STARTED,
    OPERATION_FINISHED
};

/* What a rank asked for. Texts are raw bytes. */
struct signature {
    const char *name;  /* "all_reduce" */
    const char *sizes; /* "Float[64,32]"; empty where the members may differ in that */
    uint64_t terms;    /* equal for calls that fit each other */
    enum operation_kind kind;
};

/* One operation of one rank, in full. */
struct history_operation {
    uint32_t group, signature;
    uint64_t sequence; /* of a collective, from 1 */
    uint32_t peer;     /* of a send or receive: a rank, or NO_PEER */
    enum operation_state state;
    bool batched;          /* it finishes only together with other sends and receives */
    int64_t time, timeout; /* in ns; 0 if unknown */
};

/* A rank that left a record. */
struct history_rank {
    uint32_t rank;
    bool complete;                          /* the record has all that it ever called */
    bool unrecorded_transfers;              /* it also sends and receives, which leaves no record */
    int64_t first_time, last_time, written; /* in ns since 1970; 0 if unknown */
    int64_t longest_pause, last_pause;      /* between two operations */

    /* Where it is: its first unfinished operation, or else its last. */
    bool has_current;
    struct history_operation current;
    const char *stack;    /* of that call: a line for each frame, outermost first; may be empty */
    const char *function; /* the innermost frame that is the program's own; may be empty */
    const char *location; /* that frame's file and line */
};

/* How far one rank has come in one group. Numbers are those of the group's collectives. */
struct history_member {
    uint32_t group, rank;    /* indexes into the history's arrays */
    bool placed;             /* if not, its record does not say, and has nothing unfinished here */
    bool restarted;          /* its numbers began anew, and only the newest are kept */
    uint64_t first, entered; /* it has signatures for these and between; none if first is 0 */
    uint64_t finished;       /* as far as it is known to have finished */
    uint64_t met, first_unmet; /* its last finished meeting, and its first unfinished; or 0 */
    const char *packed_signatures;
};

/* Numbers in a row for which some member has a record. */
struct history_span {
    uint32_t group;
    uint64_t first, count;
    uint64_t before; /* how many collectives the spans before it have */
};

struct history_group {
    const char *name, *description;
    bool everyone;   /* all ranks of the job are members */
    bool listed;     /* its members are known; if not, they are those that were seen in it */
    bool miscounted; /* its members number its collectives differently, so they cannot be matched */
    bool has_transfers;
    struct ranges ranks;            /* of all members */
    struct ranges unrecorded;       /* of those that left no record */
    struct history_member *members; /* the others, by rank */
    size_t member_count;
    const struct history_span *spans;
    size_t span_count;
};

/* The first of a rank's unfinished sends to one peer, or of its receives from one. */
struct history_transfer {
    uint32_t rank; /* an index */
    struct history_operation operation;
};

/* A zeroed one is empty. The arrays have their order once history_finish has been called. */
struct history {
    ARRAY(struct history_rank) ranks;         /* ascending */
    ARRAY(struct history_group) groups;       /* by name; only those with an operation */
    ARRAY(struct history_member) members;     /* by group, then rank */
    ARRAY(struct history_span) spans;         /* by group, then number */
    ARRAY(struct history_transfer) transfers; /* by rank */
    ARRAY(struct signature) signatures;       /* in no order that means anything */
    uint64_t collective_count;

    bool blind;               /* the recorder does not know which operations have finished */
    struct ranges unrecorded; /* the ranks that must exist, and have no record */
    struct ranges outdated;   /* those of them whose record was from an earlier job */
    struct problems problems; /* the format's */
    struct claim *claim;      /* whoever builds it may set this, to bound it until it is finished */

    /* Private: */
    struct ranges named;
    struct strtab texts;
    struct map group_ids, signature_ids;
    size_t ranges_cost;
};

/* What the member called as that collective of its group; NULL if its record does not say. */
const struct signature *history_signature(const struct history *history,
                                          const struct history_member *member, uint64_t sequence);

/* The index of a rank's record, or NO_PEER if it has none. */
uint32_t history_find_rank(const struct history *history, uint32_t rank);

size_t history_cost(const struct history *history);
void history_release(struct history *history);

#endif
