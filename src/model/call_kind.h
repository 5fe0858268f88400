/*
 * What a call is: work, a wait, a send, a collective, the tracer's own overhead. A format finds
 * this out once for each name and stores it in the trace or profile. Analyses and views use only
 * that.
 *
 * The kind says what a call does, in terms that fit any library, and the paradigm says whose call
 * it is. So MPI_Allreduce is {CALL_ALL_TO_ALL, PARADIGM_MPI}.
 *
 * To teach rankfs a name, add a line to a table in call_kind.c. To add a kind, add a line to its
 * group below; the functions that follow it go by these groups.
 */
#ifndef RANKFS_MODEL_CALL_KIND_H
#define RANKFS_MODEL_CALL_KIND_H

#include "base/str.h"

enum __attribute__((packed)) call_kind {
    CALL_WORK,

    /* Calls that do no work, and are not tied to what other workers do: */
    CALL_WAITING,         /* blocks, and nothing says for whom */
    CALL_SERVICE_LOOP,    /* the main loop of a library's or a profiler's own thread */
    CALL_TRACER_OVERHEAD, /* the tracer's own, which even a thread that does nothing has */

    /* Limits of the measurement: */
    CALL_FINALIZE,       /* the program's part of the run ends where this begins */
    CALL_TRACING_OFF,    /* the tracer was switched off meanwhile */
    CALL_UNKNOWN_RECORD, /* only of a mark, which stands for what a format could not read */
    CALL_TRACER_PAUSE,   /* it held the thread up, as to write out its buffer */

    /* A team of threads in one rank: */
    CALL_PARALLEL_REGION,
    CALL_IMPLICIT_TASK, /* one thread's share of a parallel region */
    CALL_WORKER_THREAD, /* lasts as long as its thread, busy or not */
    CALL_TEAM_BARRIER,
    CALL_TASK,
    CALL_TASK_WAIT,
    CALL_LOCK_WAIT,
    CALL_CRITICAL_SECTION, /* the work inside a CALL_LOCK_WAIT */

    /* Communication between ranks: */
    CALL_COMMUNICATION,  /* any call into such a library that is none of those below */
    CALL_INIT,           /* the program's part of the run begins where this ends */
    CALL_TRACER_BARRIER, /* one that the tracer adds before a collective */
    CALL_SEND,
    CALL_SYNC_SEND, /* does not return before its receive has begun */
    CALL_NONBLOCKING_SEND,
    CALL_NONBLOCKING_SYNC_SEND,
    CALL_RECV,
    CALL_NONBLOCKING_RECV,
    CALL_SEND_RECV,
    CALL_REQUEST_START, /* of a persistent request */
    CALL_REQUEST_TEST,
    CALL_REQUEST_WAIT,
    CALL_PROBE,
    CALL_NONBLOCKING_PROBE,
    CALL_MATCHED_PROBE,
    CALL_ONE_SIDED,      /* a transfer, which some other call must synchronise */
    CALL_REMOTE_WAIT,    /* for a lock or a flag, which any rank may give */
    CALL_EXPOSURE_BEGIN, /* a rank opens its window to some others */
    CALL_ACCESS_BEGIN,   /* which wait for that here, */
    CALL_ACCESS_END,     /* or else here */
    CALL_EXPOSURE_END,   /* and it waits until they are done */
    CALL_NONBLOCKING_COLLECTIVE,

    /* Communication in blocking collectives, by who waits for whom: */
    CALL_ALL_TO_ALL, /* no rank leaves before all have entered; barriers too */
    CALL_ONE_TO_ALL,
    CALL_ALL_TO_ONE,
    CALL_SOME_TO_SOME, /* scans and neighbourhood collectives */

    /* Blocking collectives that need not make anyone wait, though they mostly do: */
    CALL_COLLECTIVE_SETUP, /* of a communicator, a topology or a window */
    CALL_COLLECTIVE_IO,
    CALL_FENCE,

    CALL_KIND_COUNT
};

enum __attribute__((packed)) paradigm {
    PARADIGM_NONE, /* the program's own code, or not known */
    PARADIGM_MPI,
    PARADIGM_OPENMP,
    PARADIGM_PTHREAD,
    PARADIGM_GPU, /* CUDA's or HIP's runtime */
    PARADIGM_NCCL,
    PARADIGM_GLOO,
    PARADIGM_FRAMEWORK, /* PyTorch's or Python's own code, which the program only calls */
    PARADIGM_SHMEM,
    PARADIGM_TRACER,
    PARADIGM_COUNT
};

/* Like "MPI"; "" for PARADIGM_NONE. No two are the same. */
const char *paradigm_name(enum paradigm paradigm);

/* A zeroed one is the program's own work. */
struct call_type {
    enum call_kind kind;
    enum paradigm paradigm;
};

/* What the name alone says. */
struct call_type call_type_of(struct str name);

/*
 * The same, for a format whose records say something too. A recorded paradigm overrules the name.
 * Within it a known name decides the kind, since records seldom tell a blocking call from a
 * non-blocking one; for any other name the recorded kind holds.
 */
struct call_type call_type_recorded(struct str name, struct call_type recorded);

/* Whether the name bears TAU's mark for a call that it has stopped measuring. */
bool call_is_throttled(struct str name);

static inline bool call_communicates(enum call_kind kind)
{
    return kind >= CALL_COMMUNICATION;
}

static inline bool call_is_blocking_collective(enum call_kind kind)
{
    return kind >= CALL_ALL_TO_ALL;
}

static inline bool call_may_synchronise(enum call_kind kind)
{
    return kind >= CALL_COLLECTIVE_SETUP;
}

static inline bool call_bounds_epoch(enum call_kind kind)
{
    return kind >= CALL_EXPOSURE_BEGIN && kind <= CALL_EXPOSURE_END;
}

/* Whether it starts a send or a receive that a later call completes. */
static inline bool call_starts_transfer(enum call_kind kind)
{
    return kind == CALL_NONBLOCKING_SEND || kind == CALL_NONBLOCKING_SYNC_SEND ||
           kind == CALL_NONBLOCKING_RECV || kind == CALL_REQUEST_START;
}

/* Whether it only asks, so that a program waits by making it again and again. */
static inline bool call_polls(enum call_kind kind)
{
    return kind == CALL_REQUEST_TEST || kind == CALL_NONBLOCKING_PROBE;
}

/* Whether it is a receive from start to end. */
static inline bool call_posts_and_completes(enum call_kind kind)
{
    return kind == CALL_RECV || kind == CALL_SEND_RECV;
}

/* Whether other workers' calls or the limits of the measurement can depend on such a call. */
static inline bool call_orders_workers(enum call_kind kind)
{
    return kind >= CALL_FINALIZE;
}

/* Whether the time in such a call, and in all that it calls, is no work. */
static inline bool call_waits(struct call_type call)
{
    return call_communicates(call.kind) || call.paradigm == PARADIGM_MPI ||
           call.kind == CALL_WAITING || call.kind == CALL_TEAM_BARRIER ||
           call.kind == CALL_TASK_WAIT || call.kind == CALL_LOCK_WAIT;
}

/* Whether it is work even inside a call that waits, as a task that is run in a barrier is. */
static inline bool call_resumes_work(enum call_kind kind)
{
    return kind == CALL_TASK || kind == CALL_CRITICAL_SECTION;
}

#endif
