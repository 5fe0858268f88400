/* Decides which ranks are at fault when a traced job stands still, or that it cannot be told. */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_CULPRITS_H
#define RANKFS_ANALYSIS_HANGS_TRACE_CULPRITS_H

#include "analysis/hangs/trace/waits.h"

enum fault {
    FAULT_NONE,       /* nothing shows that the job has stopped */
    FAULT_CYCLE,      /* the culprits wait for each other */
    FAULT_ABSENT,     /* they are waited for, and wait for nobody */
    FAULT_UNRECORDED, /* the same, as far as can be seen without their traces */
    FAULT_GONE,       /* they are waited for, and have gone on to finalize */
    FAULT_MISMATCH,   /* they called another collective than most; there are none in a tie */
    FAULT_UNANSWERED, /* the one culprit waits for a message, and all others for it */
    FAULT_UNCLEAR     /* there are no culprits */
};

struct culprits {
    enum fault fault;
    struct ranges ranks;
    uint64_t collective; /* the number of the one that they missed or got wrong; 0 if not known */
    bool guessed;        /* they rest on waits whose other end the trace does not name */
};

/* True if the stop has completed the collective of that number, as its last. */
static inline bool has_passed(const struct stop *stop, uint64_t collective)
{
    return collective && stop->collectives == collective;
}

/* For stops that stand still. False if memory is out. Release the ranks either way. */
bool culprits_find(struct culprits *out, const struct stops *stops, const struct stop_waits *waits);

#endif
