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
    CALL_FINALIZE,    /* the program's part of the run ends where this begins */
    CALL_TRACING_OFF, /* the tracer was switched off meanwhile */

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
    CALL_MATCHED_PROBE,
    CALL_ONE_SIDED,
    CALL_NONBLOCKING_COLLECTIVE,

    /* Communication in blocking collectives, by who waits for whom: */
    CALL_ALL_TO_ALL, /* no rank leaves before all have entered; barriers too */
    CALL_ONE_TO_ALL,
    CALL_ALL_TO_ONE,
    CALL_SOME_TO_SOME, /* scans and neighbourhood collectives */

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
