/* What a call means for the flow of time through a parallel program, as told by its name. */
#ifndef RANKFS_ANALYSIS_WAITS_ROLES_H
#define RANKFS_ANALYSIS_WAITS_ROLES_H

#include "analysis/efficiency/efficiency.h"

enum role {
    ROLE_PLAIN,
    ROLE_END, /* MPI_Finalize, or the tracer's own shutdown */
    ROLE_GAP, /* the tracer was switched off */

    ROLE_OMP_REGION,
    ROLE_OMP_SHARE,  /* one thread's share of a region: its implicit task */
    ROLE_OMP_WORKER, /* lasts as long as its thread, busy or not */
    ROLE_OMP_BARRIER,
    ROLE_OMP_TASK,
    ROLE_OMP_TASKWAIT,
    ROLE_OMP_LOCK,   /* waits for one */
    ROLE_OMP_LOCKED, /* the work inside a ROLE_OMP_LOCK */

    ROLE_MPI_OTHER, /* this and all that follow are calls into MPI */
    ROLE_INIT,
    ROLE_TRACER_BARRIER,
    ROLE_SEND,
    ROLE_SSEND,
    ROLE_ISEND,
    ROLE_ISSEND,
    ROLE_RECV,
    ROLE_IRECV,
    ROLE_SENDRECV,
    ROLE_START,
    ROLE_PROBE,
    ROLE_MPROBE,
    ROLE_TEST,
    ROLE_WAIT,
    ROLE_ONE_SIDED,
    ROLE_ICOLLECTIVE,
    ROLE_ALL_TO_ALL, /* this and all that follow are blocking collectives */
    ROLE_ONE_TO_ALL,
    ROLE_ALL_TO_ONE,
    ROLE_SOME_TO_SOME, /* scans and neighbourhoods */
    ROLE_COUNT
};

static inline bool role_is_mpi(enum role role)
{
    return role >= ROLE_MPI_OTHER;
}

static inline bool role_is_collective(enum role role)
{
    return role >= ROLE_ALL_TO_ALL;
}

/* `flags` are the name's in its trace. */
enum role role_of(struct str name, unsigned flags);

/* Where such a call is counted; CALL_COUNT_KINDS for nowhere. */
enum call_count role_count(enum role role);

#endif
