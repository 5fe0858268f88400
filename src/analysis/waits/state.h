/* The state of a walk, which all its parts share. analysis/waits/walk.h explains the method. */
#ifndef RANKFS_ANALYSIS_WAITS_STATE_H
#define RANKFS_ANALYSIS_WAITS_STATE_H

#include "analysis/waits/event_reader.h"
#include "analysis/waits/path_log.h"
#include "analysis/waits/restarts.h"
#include "analysis/waits/stats.h"
#include "analysis/waits/sync_log.h"
#include "analysis/waits/waits.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/priority_queue.h"

#define NO_RANK UINT32_MAX

/* How far apart two clocks may be that are taken to agree. */
#define CLOCK_SLACK (MILLISECOND / 10)

/* What a walk resorts to where the records do not tie the calls together. Each costs a new start.
 */
enum fallback {
    FALLBACK_CLOCKS = 1 << 0,        /* the times of different ranks are compared */
    FALLBACK_CENSUS = 1 << 1,        /* odd channels, see census.h, are matched by those times */
    FALLBACK_LOOSE_UNNAMED = 1 << 2, /* so are collectives that name no communicator */
    FALLBACK_LOOSE_ALL = 1 << 3      /* and those that do */
};

/* What a thread's time counts as at the moment. */
enum mode {
    MODE_USEFUL,
    MODE_COMMUNICATING,
    MODE_RUNTIME, /* inside OpenMP's, or held up by the tracer */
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

static inline struct sync_call sync_call_of(const struct call *call)
{
    return (struct sync_call){call->worker, call->enter, call->leave};
}

/*
 * The latest that a call's cause may seem to begin. Clocks that were aligned are still a little
 * apart, and a long call that ends just before a possible cause has hardly done so by chance.
 */
static inline int64_t latest_cause(const struct call *call)
{
    return call->leave + MIN((call->leave - call->enter) / 10, 10 * MILLISECOND);
}

/* A send or receive record of the current call. */
struct transfer {
    uint32_t peer, channel; /* `peer` is an index into the walk's ranks */
    bool is_send;
    int16_t shift;  /* see struct event */
    int64_t posted; /* when the receive was, or NO_TIME if that is not recorded */
};

/* A rank's entry into a call that others may wait for. */
struct arrival {
    struct path_lengths lengths;
    int64_t time; /* without its rank's clock offset */
    uint32_t rank;
    struct sync_call call;
};

/* A time from `first` to `last`, both included. */
struct period {
    int64_t first, last;
};

/* probes.c: a loop that polls in vain, however long it pauses in between. */
struct paused_polling {
    struct call polls;       /* as one call, up to the start of the one that ends the loop */
    uint64_t count, further; /* of those, and of the tests since it is over */
    int64_t edge;            /* of a function, the last that the thread reached after a poll */
    struct sync_call cause;  /* the send or the last arrival that ended it, if `is_over` */
    enum wait_kind kind;
    int64_t useful; /* the thread's by then */
    bool is_over;
};

/* tasks.c: the completed children of a task, or of a thread's own work. */
struct children {
    struct path_lengths lengths; /* the longest */
    int64_t end;                 /* of the last */
    uint32_t worker;             /* that ran it */
};

enum thread_kind {
    THREAD_MAIN,
    THREAD_MEMBER,  /* an OpenMP worker whose implicit tasks are recorded */
    THREAD_TIMED,   /* one that counts as busy from its first call in a region to its last */
    THREAD_UNTIMED, /* one that shows no sign of when it is busy */
    THREAD_OTHER    /* not walked */
};

struct thread {
    uint32_t worker;
    enum thread_kind kind;
    bool unfinished;
    struct event_reader reader; /* its event is the next to be taken */

    ARRAY(struct open_call) stack;
    enum mode mode;
    int64_t since; /* time has been accounted for up to here */
    int64_t useful, communication;
    struct path_lengths lengths; /* they include the pending work, but their `link` does not */
    struct pending_work pending;

    struct call call;
    struct call probe; /* where `call` has already waited, see probes.h; else all zero */
    struct call polls; /* the latest run of them, as one call */
    bool was_tied;     /* its last call that ended had something to wait for */
    int64_t poll_gaps; /* the time between those that is long enough to be work */
    struct paused_polling paused;
    ARRAY(struct transfer) transfers;
    int64_t quiet_since; /* the end of the call before `call` */

    /* What the records of the call have said so far: */
    bool has_records;         /* of messages, even if they are not in `transfers` */
    bool has_receives;        /* the same */
    bool has_links;           /* that start or complete a request, or name a partner */
    struct period sends_done; /* when the sends that it completes began; empty if `last` is less */
    ARRAY(uint32_t) partners; /* indexes into the ranks */

    uint64_t task;            /* the one that it runs, or 0 */
    struct children children; /* the tasks that it created outside any task */
    int64_t out_of_tasks;     /* when it last began to wait for tasks, or finished one */

    uint32_t regions; /* open parallel regions; a worker's being at work counts as one */
    uint64_t phase;   /* the team's, when the thread last joined in */
    bool at_barrier;
    bool is_forking; /* it has just opened a region, and its team is of THREAD_TIMED */
    struct call barrier;
};

/* A rank's OpenMP threads. A phase lasts from a fork or barrier to the next barrier or join. */
struct team {
    uint64_t phase;
    bool forked;
    bool has_shares;                /* the main thread's implicit tasks are recorded */
    int64_t since;                  /* when the phase began */
    struct path_lengths start;      /* what the phase began with */
    ARRAY(struct thread *) members; /* those that have joined in */
};

/* Whether a rank waits for another's events. If all do, the first in this order is forced on. */
enum blocked {
    NOT_BLOCKED,
    BLOCKED_MAYBE, /* on a dependency that need not exist */
    BLOCKED_SURELY
};

/* How far a rank has got with ending its current call, so that it can go on after being blocked. */
struct completion {
    unsigned stage; /* 0 if it has not begun; see completion.c */
    struct thread *thread;
    size_t transfer;    /* the next one to look at */
    struct call latest; /* the last send among those received so far */
    bool has_latest;
    bool is_tied;         /* something is known that it may have waited for */
    bool ends_joins;      /* it has got to its non-blocking collectives */
    enum doubt doubt;     /* why the rest of its time may hide a wait */
    int64_t waited_until; /* its waits so far reach to here */
    uint64_t sync_send;   /* the number of a synchronous send whose receive is not seen yet, or 0 */
    struct operation *operation; /* the collective that it is in, or NULL */
};

/* A rank's non-blocking calls. */
struct requests {
    uint64_t open;   /* sends and receives since its last round of waits, less those waits */
    int64_t lacking; /* receives that it has posted, less the messages that it has been given */
    bool has_waited; /* since it last started any */
    bool has_posted; /* a receive, ever */
    bool has_unrecorded_sends; /* perhaps: it has started persistent requests without a record */
    bool are_recorded;         /* the trace says which call completes a send */

    /* receivers.c: */
    ARRAY(struct sync_call) posts;  /* of its latest round of receives */
    ARRAY(struct idle_wait) waits;  /* that may yet turn out to be for a receiver */
    ARRAY(struct receipt) receipts; /* of sends whose wait it has not reached */
    uint64_t unreceived;            /* non-blocking sends */

    ARRAY(struct join) joins; /* collectives.c: those not completed, oldest first */
};

/* overlaps.c: a rank's part in the calls that are matched by their times. */
struct attendance {
    uint64_t round, entries;   /* of its call's gathering, when it entered */
    bool found_others;         /* inside that */
    uint32_t left_name;        /* of the last such call that it left */
    int64_t left;              /* when, without its clock offset */
    struct arrival source;     /* the last to enter that call */
    struct arrival signals[3]; /* its last exposure, end of an access, and start of requests */
};

struct rank {
    uint32_t number;
    struct thread *threads; /* the main one is first */
    size_t thread_count;
    struct priority_queue ready; /* of its threads, if more than one is walked */
    struct team team;

    int64_t start, end;   /* the program's part of its trace */
    int64_t from, to;     /* that part within the window */
    int64_t clock_offset; /* what its clock is taken to be ahead by */
    bool has_init, has_mark, threads_communicate, done;

    enum blocked blocked;
    bool forced;  /* it must go on without what it is blocked on */
    int64_t lead; /* how far past its present event the others must be before it goes on */
    struct completion completion;
    uint64_t awaited;  /* the key in `queues` that it is blocked on */
    struct map queues; /* from sender << 32 | channel to first << 32 | last of its messages */
    ARRAY(struct mail) inbox; /* messages.c: those that may get no receive record, by time */
    size_t inbox_first;
    struct requests requests;
    struct attendance attendance;
};

struct walk {
    const struct timeline *timeline; /* pinned; of the selected workers, and all of time */
    const struct excerpt *excerpt;   /* the part of it that is walked; only during the walk */
    const struct timeline *rest;     /* pinned; from the excerpt's start on */
    const struct trace *trace;
    int64_t from, to;           /* the window */
    enum call_kind *call_kinds; /* by name; CALL_WORK for all that the walk does not follow */
    bool present[CALL_KIND_COUNT];
    unsigned fallbacks, wanted; /* sets of enum fallback: in use, and found to be needed */
    struct map census;          /* see census.h */

    struct rank *ranks; /* ascending */
    size_t rank_count;
    struct thread *threads;
    size_t thread_count;
    struct priority_queue ready; /* of the ranks that are not closed */
    struct read_ahead *ahead;
    struct restarts restarts; /* noted by the walk of a whole, long run */

    /* The results: */
    struct scratch path_log;
    struct sync_log *syncs;
    struct path_lengths best; /* the longest of finished ranks */
    struct waits waits;
    struct map wait_rows; /* from a hash of a wait's key to its index */
    int64_t *call_times;  /* by name: time in communication calls, less that of their waits */
    struct walk_stats stats;

    size_t in_flight;      /* sends, and arrivals at collectives */
    size_t receiving;      /* receives of calls that have not ended */
    size_t most_in_flight; /* of each of those two */

    ARRAY(struct sync_member) sync_members; /* room for reporting one operation */

    /* queues.c and messages.c: */
    ARRAY(struct message) messages;
    uint32_t free_message; /* an index + 1, or 0 */
    uint64_t sync_sends;   /* how many have been numbered */

    /* operations.c: */
    struct map sequences;  /* from communicator << 32 | rank to how many calls it has made */
    struct map operations; /* from communicator << 32 | that number to an unfinished one */
    struct map sizes;      /* from a communicator to how many of its members are walked, + 1 */
    ARRAY(struct operation *) all_operations;
    struct operation *free_operation;

    /* overlaps.c: */
    struct map gathering_of; /* from a name to its index + 1 */
    ARRAY(struct gathering) gatherings;
    struct arrival signals[2]; /* the latest of any rank */

    /* tasks.c: */
    struct map task_of; /* from a hash of a rank and a task to its index + 1 */
    ARRAY(struct task) tasks;
};

/* Unblocks the rank, if it is blocked. */
void walk_wake(struct walk *walk, struct rank *rank);

/*
 * Whether another rank, which is not blocked, has still to take events from before `lead` past this
 * rank's present one. If so, the caller returns 1, and is given that event again later.
 */
bool walk_is_early(struct walk *walk, struct rank *rank, int64_t lead);

/* Whether the fallback is in use. If not, the walk will stop, and start again with it. */
static inline bool walk_resorts_to(struct walk *walk, enum fallback fallback)
{
    walk->wanted |= FALLBACK_CLOCKS | fallback;
    return walk->fallbacks & fallback;
}

/* A time of `from` on the clock of `to`. */
static inline int64_t on_clock_of(const struct rank *to, const struct rank *from, int64_t time)
{
    return time - from->clock_offset + to->clock_offset;
}

/* The index of the rank with this number, or NO_RANK. */
uint32_t walk_find_rank(const struct walk *walk, uint32_t number);

/* Notes a clock violation if a call that ended at `end` depends on one that began at `begin`. */
static inline void check_order(struct walk *walk, int64_t begin, int64_t end)
{
    if (begin - end > walk->trace->tick)
        walk->stats.worst_clock_violation = MAX(walk->stats.worst_clock_violation, begin - end);
}

/* Whether it ends before the ranks' programs do. */
static inline bool walk_ends_early(const struct walk *walk)
{
    return walk->stats.cut_short || walk->excerpt->stop != INT64_MAX;
}

/* Whether a mismatch at this time means anything. Near an early end, it does not. */
static inline bool walk_can_check(const struct walk *walk, int64_t time)
{
    return !walk_ends_early(walk) || time < walk->to;
}

/* Counts one more in `in_flight` or `receiving`. False, for good, once there are too many. */
static inline bool walk_admit(struct walk *walk, size_t *count)
{
    walk->stats.overflowed |=
        *count >= walk->most_in_flight && walk_resorts_to(walk, FALLBACK_CENSUS);
    *count += !walk->stats.overflowed;
    return !walk->stats.overflowed;
}

#endif
