/*
 * The pass behind analysis/efficiency/efficiency.h. Each thread has stopwatches that run while it
 * does useful work. It publishes them on entering a send, a collective or a barrier, and whoever
 * waited for it takes the larger of that reading and its own. The largest reading at the end is the
 * critical path.
 *
 * The threads of one rank share a clock, so they are walked in the order of time. Ranks need not:
 * a rank that needs a reading which is not yet published stands still until it is. So the path
 * depends only on each thread's own durations, and clock skew cannot change it. Of the ranks that
 * can go on, the earliest does, which keeps few messages in flight. If none can, the trace is
 * incomplete or inconsistent: one is let go, and the findings say so.
 *
 * For time= the whole trace is walked, so that messages pair up rightly, and the stopwatches run
 * only within the window. Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_WAITS_WALK_H
#define RANKFS_ANALYSIS_WAITS_WALK_H

#include "analysis/waits/critical_path.h"
#include "analysis/waits/feed.h"
#include "base/number.h"
#include "base/priority_queue.h"
#include "model/call_kind.h"

#define NO_RANK UINT32_MAX

/* The longest chains that end at some point of a thread. */
struct reading {
    int64_t path;    /* of useful time, along all edges */
    int64_t process; /* of useful time, along OpenMP's edges */
    int64_t outside; /* of time outside the OpenMP runtime, along all edges */
    uint64_t link;   /* where `path` ends in the trail */
};

enum mode {
    MODE_USEFUL,
    MODE_MPI,
    MODE_RUNTIME, /* inside OpenMP's */
    MODE_IDLE     /* an OpenMP worker without work */
};

struct open_call {
    uint32_t name;
    enum mode outer; /* the mode to go back to */
};

/* A call in which a thread may wait. */
struct call {
    int64_t enter, leave;
    uint32_t worker, name, caller;
    enum call_kind kind;
};

/* A send or receive record of the current call. */
struct transfer {
    uint32_t peer, channel; /* `peer` is an index into the walk's ranks */
    bool is_send;
};

enum thread_kind {
    THREAD_MAIN,
    THREAD_MEMBER,  /* an OpenMP worker whose shares of regions are recorded */
    THREAD_TIMED,   /* one that is busy from its first call in a region to its last */
    THREAD_UNTIMED, /* one that shows no sign of when it is busy */
    THREAD_OTHER    /* left out */
};

struct thread {
    uint32_t worker;
    enum thread_kind kind;
    bool unfinished;
    struct feed feed; /* its step is the next to be taken */

    ARRAY(struct open_call) stack;
    enum mode mode;
    int64_t since; /* time has been accounted for up to here */
    int64_t useful, mpi;
    struct reading reading; /* its `link` lacks the stint */
    struct stint stint;

    struct call call, probe; /* `probe` is a blocking one just before `call`; else all zero */
    ARRAY(struct transfer) transfers;
    bool has_records; /* the call has some, even if they are not in `transfers` */

    uint32_t regions; /* open ones; a worker's being at work counts as one */
    uint64_t phase;   /* the team's, when the thread last joined in */
    bool at_barrier;
    bool is_forking; /* it has just opened a region, and its team is known by its timers */
    struct call barrier;
};

/* A rank's OpenMP threads. A phase lasts from a fork or barrier to the next barrier or join. */
struct team {
    uint64_t phase;
    bool forked, has_shares;
    struct reading start;           /* what the phase began with */
    ARRAY(struct thread *) members; /* those that have joined in */
};

/* Why a rank stands still. Those further down are let go later. */
enum hold {
    HOLD_NONE,
    HOLD_MAYBE, /* for an edge that need not exist */
    HOLD_NEEDED
};

/* How far the end of a rank's current MPI call has got. */
struct ending {
    enum {
        ENDING_NOT_BEGUN,
        ENDING_RECEIVES,
        ENDING_COLLECTIVE,
        ENDING_SSEND
    } stage;
    struct thread *thread;
    size_t transfer;    /* the next one to look at */
    struct call latest; /* the last send among those received so far */
    bool has_latest;
    uint64_t ticket; /* of a synchronous send whose receive has not been seen; else 0 */
    struct operation *operation;
};

struct rank {
    uint32_t number;
    struct thread *threads; /* the main one is first */
    size_t thread_count;
    struct priority_queue ready; /* of its threads, if it walks more than one */
    struct team team;

    int64_t start, end; /* the program's part of its trace */
    int64_t from, to;   /* that part within the window */
    int64_t lag;        /* what its clock is taken to be ahead by */
    bool has_init, has_mark, shares_mpi, done;

    enum hold hold;
    bool let_go; /* it must go on without what it waits for */
    struct ending ending;
    uint64_t awaited;  /* the key in `queues` that it waits on */
    struct map queues; /* from sender << 32 | channel to first << 32 | last of its messages */
};

/* All that makes a result less than exact. */
struct findings {
    uint64_t messages, unmatched_sends, unmatched_receives, circles, absent_peers, outsiders;
    uint64_t recorded[CALL_KIND_COUNT],
        silent[CALL_KIND_COUNT]; /* calls with and without records */
    uint64_t unposted_ssends;    /* received by a non-blocking call */
    uint64_t collectives, guessed, mismatched, unrecorded;
    int64_t most_early;    /* the most that a call ended before its cause began */
    int64_t blocked_sends; /* time that standard sends waited for their receivers */
    int64_t unlisted_waits;
    uint64_t seen[CALL_KIND_COUNT];  /* calls entered within the window */
    uint64_t begun[CALL_KIND_COUNT]; /* calls entered before its end; plain ones are not counted */
    uint64_t over[CALL_KIND_COUNT];  /* those of them that were left before its start */
    size_t other_threads, untimed_threads, timed_threads;
    bool overflowed, throttled, nested, unseen_joins, shared_mpi;
    bool cut_short, missing_ranks, marks_apart;
};

struct walk {
    const struct timeline *timeline; /* pinned; of the same workers, and all of time */
    const struct trace *trace;
    struct efficiency *result;
    int64_t from, to;
    enum call_kind *call_kinds; /* by name */
    int64_t *call_times;        /* by name: time in MPI calls, less that of their waits */
    bool present[CALL_KIND_COUNT];

    struct rank *ranks; /* ascending */
    size_t rank_count;
    struct thread *threads;
    size_t thread_count;
    struct priority_queue ready;

    struct cursor_room room;
    struct scratch trail;
    struct reading best; /* the largest of finished ranks */
    struct findings findings;
    struct map wait_rows;

    size_t in_flight;      /* sends, and arrivals at collectives */
    size_t receiving;      /* receives of calls that have not ended */
    size_t most_in_flight; /* of each of those two */
    ARRAY(struct message) messages;
    uint32_t free_message; /* an index + 1, or 0 */
    uint64_t tickets;
    struct map sequences;  /* from communicator << 32 | rank to how many calls it has made */
    struct map operations; /* from communicator << 32 | that number to an unfinished one */
    struct map sizes;      /* from a communicator to how many of its members are walked, + 1 */
    ARRAY(struct operation *) all_operations;
    struct operation *free_operation;
};

/* walk.c. Call walk_release even if walk_run fails. */
int walk_run(struct walk *walk, struct efficiency *result, struct error *err);
void walk_release(struct walk *walk);
void walk_wake(struct walk *walk, struct rank *rank);
uint32_t walk_find_rank(const struct walk *walk, uint32_t number); /* an index, or NO_RANK */

/* setup.c: fills in the call_kinds, ranks and threads, and where each rank's program starts. */
int walk_set_up(struct walk *walk, struct error *err);

/* threads.c. The first gives 1 if the rank must stand still, and see the event again later. */
int thread_take(struct walk *walk, struct rank *rank, struct thread *thread,
                const struct step *step, struct error *err);
int thread_work(struct walk *walk, const struct rank *rank, struct thread *thread, int64_t start,
                int64_t end, struct error *err);
/* Brings the thread's reading up to date, so that others can take it. */
int thread_publish(struct walk *walk, struct thread *thread, struct error *err);
/* Edges from another rank, and from a thread of the same one. */
void thread_receive(struct thread *thread, const struct reading *reading);
void thread_join(struct thread *thread, const struct reading *reading);

/* team.c. Both set the thread's mode, and are called with the call not on the stack. */
int team_enter(struct walk *walk, struct rank *rank, struct thread *thread, enum call_kind kind,
               const struct step *step, struct error *err);
int team_leave(struct walk *walk, struct rank *rank, struct thread *thread, enum call_kind kind,
               struct error *err);

/* messages.c and collectives.c. Those that end a call give 1 after setting the rank's hold. */
int messages_record(struct walk *walk, struct rank *rank, struct thread *thread,
                    const struct step *step, struct error *err);
int messages_send(struct walk *walk, struct rank *rank, struct thread *thread, struct error *err);
int messages_receive(struct walk *walk, struct rank *rank, struct error *err);
void messages_finish(struct walk *walk);
int collective_arrive(struct walk *walk, struct rank *rank, const struct step *leave,
                      struct error *err);
int collective_leave(struct walk *walk, struct rank *rank, struct error *err);
void collectives_finish(struct walk *walk);
void collectives_release(struct walk *walk);

/* waits.c. `waiter` waited until `until` on its own rank's clock, as far as the call lasted. */
int64_t wait_length(const struct rank *rank, const struct call *waiter, int64_t until);
int wait_add(struct walk *walk, enum wait_kind kind, const struct call *waiter, uint32_t waited_for,
             int64_t ns, struct error *err);
void waits_sort(struct efficiency *result);

static inline void reading_raise(struct reading *reading, const struct reading *other)
{
    if (other->path > reading->path) {
        reading->path = other->path;
        reading->link = other->link;
    }
    reading->process = MAX(reading->process, other->process);
    reading->outside = MAX(reading->outside, other->outside);
}

/* Notes it if something that ended at `end` waited for what began at `begin`, on equal lags. */
static inline void check_order(struct walk *walk, int64_t begin, int64_t end)
{
    if (begin - end > walk->trace->tick)
        walk->findings.most_early = MAX(walk->findings.most_early, begin - end);
}

/* Whether a failure at this time says anything: behind the end of a killed run, it does not. */
static inline bool walk_minds(const struct walk *walk, int64_t time)
{
    return !walk->findings.cut_short || time < walk->to;
}

/* Counts one more in `in_flight` or `receiving`. Once there are too many, edges are given up. */
static inline bool walk_admit(struct walk *walk, size_t *count)
{
    walk->findings.overflowed |= *count >= walk->most_in_flight;
    *count += !walk->findings.overflowed;
    return !walk->findings.overflowed;
}

#endif
