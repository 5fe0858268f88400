/*
 * Builds a history: add each rank's record once, in any order, and then finish. Not thread-safe.
 *
 * A record may be as small as one operation, such as the one that a timeout's message names.
 */
#ifndef RANKFS_MODEL_HISTORY_RECORD_H
#define RANKFS_MODEL_HISTORY_RECORD_H

#include "model/history/history.h"

#define NO_SIGNATURE UINT32_MAX

struct recorded_group {
    struct str name, description;
    struct ranges ranks; /* empty if unknown */
    bool everyone;       /* if `ranks` is empty: it is the group of the whole job */
    bool miscounted;     /* the rank's numbers here also count what its peers take no part in */
    uint64_t count;      /* for a group without operations: its last collective, or 0 if unknown */
};

struct recorded_operation {
    uint32_t group; /* an index into the record's groups */
    enum operation_kind kind;
    enum operation_state state;
    uint64_t sequence;      /* of a collective, from 1 to INT64_MAX */
    uint32_t peer;          /* of a send or receive: a rank, or NO_PEER */
    bool batched;           /* see struct history_operation */
    struct str name, sizes; /* see struct signature */
    uint64_t terms;
    int64_t time, timeout; /* in ns, and not negative; 0 if unknown */
};

/* All of it is borrowed for the call. For what is not explained, see struct history_rank. */
struct rank_record {
    uint32_t rank;
    bool complete, unrecorded_transfers;
    int64_t written;
    const struct recorded_group *groups;
    size_t group_count;
    const struct recorded_operation *operations; /* the oldest first */
    size_t operation_count;
    struct str stack, function, location; /* of the operation that record_current names */
};

/* The index of the first unfinished operation, or else of the last. There must be one. */
size_t record_current(const struct rank_record *record);

/* After a failure of either, the history can only be released. */
int history_add(struct history *history, const struct rank_record *record, struct error *err);
int history_finish(struct history *history, struct error *err);

/* Says that these ranks exist, whether or not a record of them follows. */
int history_expect(struct history *history, const struct ranges *ranks, struct error *err);

#endif
