/*
 * The synchronisation points of a run, as the walk reports them: all that the search for causes
 * needs to know of messages, collectives and teams. They may be reported in any order, and long
 * after they happened. Times are those of the timeline, on each worker's own clock.
 *
 * A worker's waits should not overlap. Where they do, the time goes to the one that ends first.
 * Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_WAITS_SYNC_LOG_H
#define RANKFS_ANALYSIS_WAITS_SYNC_LOG_H

#include "run/env.h"

/* Only what overlaps the window, from `from` to `to`, is kept. */
struct sync_log *sync_log_new(struct env *env, size_t worker_count, int64_t from, int64_t to,
                              struct error *err);
void sync_log_free(struct sync_log *log); /* accepts NULL */

/* A call, or any other time in which a worker may wait. */
struct sync_call {
    uint32_t worker;
    int64_t enter, leave;
};

/*
 * `waiter` could not end before `delayer` began. Nothing is noted unless it had to wait for that.
 * `is_message` is false for the parts of a collective, such as a root and one who waits for it.
 */
int sync_log_pair(struct sync_log *log, struct sync_call waiter, struct sync_call delayer,
                  bool is_message, struct error *err);

struct sync_member {
    struct sync_call call; /* in which it waits for the others */
    int64_t arrival;       /* when it joined: `call.enter`, or before that if it did not block */
};

/* One operation of a group of workers. */
struct sync_operation {
    const struct sync_member *members;
    size_t count;
    uint32_t group;    /* a communicator's index + 1, or 0 for all ranks */
    uint32_t name;     /* in the trace's names */
    uint64_t sequence; /* in its group, from 1 */
    int64_t bytes;     /* the most that a member sent; negative if unknown */
    bool all_wait;     /* for the last to arrive. If not, report its waits with sync_log_pair */
};

/* Call it once for each collective, as soon as all its members' calls are known. */
int sync_log_collective(struct sync_log *log, const struct sync_operation *operation,
                        struct error *err);

/* A barrier of one rank's threads. The first member set the others to work, at `since`. */
int sync_log_team(struct sync_log *log, const struct sync_member *members, size_t count,
                  int64_t since, struct error *err);

/* The rest is for reading the log back. */

enum sync_kind {
    SYNC_MESSAGE, /* the first member waits for the second */
    SYNC_PAIR,    /* the same, within a collective */
    SYNC_GROUP,   /* all wait for the last */
    SYNC_TEAM
};

struct sync_point {
    enum sync_kind kind;
    uint32_t group; /* of a SYNC_GROUP */
    int64_t since;  /* of a SYNC_TEAM */
    size_t count, delayer;
    const struct sync_member *members; /* valid until the next call */
};

/* A row of the table of collectives. */
struct collective_row {
    int64_t start, last_arrival, end, bytes;
    uint64_t sequence;
    uint32_t group, name, size, last_worker;
};

/* Ends the reporting. */
int sync_log_finish(struct sync_log *log, struct error *err);

/*
 * Then these give 1 with the next, or 0 at the end. A point comes after the waits that its members
 * had before it, even if their clocks are a little apart. The rows follow the last point, in the
 * order of their starts.
 */
int sync_log_next_point(struct sync_log *log, struct sync_point *point, struct error *err);
int sync_log_next_row(struct sync_log *log, struct collective_row *row, struct error *err);

#endif
