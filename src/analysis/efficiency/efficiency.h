/*
 * Where a run's time went: the POP metrics, the critical path, who waited for whom, and what
 * caused that. A memo value. Times are nanoseconds from the run's start, and workers are
 * indexes into the trace.
 */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_EFFICIENCY_H
#define RANKFS_ANALYSIS_EFFICIENCY_EFFICIENCY_H

#include "analysis/causes/causes.h"
#include "analysis/trace/timeline.h"
#include "analysis/waits/critical_path.h"
#include "analysis/waits/waits.h"
#include "model/finding.h"

enum pop_metric {
    /* In seconds: */
    POP_RUNTIME,
    POP_AVG_USEFUL,
    POP_MAX_USEFUL,
    POP_MAX_PROCESS_PATH,
    POP_CRITICAL_PATH,
    /* Fractions, in the order of OTF-CPT's report: */
    POP_PARALLEL,
    POP_LOAD_BALANCE,
    POP_COMMUNICATION,
    POP_SERIALISATION,
    POP_TRANSFER,
    POP_MPI_PARALLEL,
    POP_MPI_LOAD_BALANCE,
    POP_MPI_COMMUNICATION,
    POP_MPI_SERIALISATION,
    POP_MPI_TRANSFER,
    POP_OMP_PARALLEL,
    POP_OMP_LOAD_BALANCE,
    POP_OMP_COMMUNICATION,
    POP_OMP_SERIALISATION,
    POP_OMP_TRANSFER,
    POP_METRIC_COUNT
};

struct pop_value {
    double value; /* NaN if, and only if, it is unknown */
    enum basis basis;
};

/* Calls of all workers. The first nine are the rows of OTF-CPT's MPI stats, in their order. */
enum call_count {
    COUNT_SEND,
    COUNT_ISEND,
    COUNT_MPROBE,
    COUNT_RECV,
    COUNT_IRECV,
    COUNT_COLLECTIVE,
    COUNT_ICOLLECTIVE,
    COUNT_TEST,
    COUNT_WAIT,
    COUNT_SENDRECV,
    COUNT_OTHER_MPI,
    COUNT_OMP_REGION,
    COUNT_OMP_BARRIER,
    CALL_COUNT_KINDS
};

/* An assumption that was made, or why something is unknown and what to record next time. */
struct caveat {
    enum basis basis; /* BASIS_EXACT for a remark that changes no value */
    const char *text; /* whole sentences; raw bytes, to be escaped on output */
};

struct worker_time {
    size_t worker;
    int64_t useful, mpi; /* `useful` is -1 if it is unknown */
    int64_t critical;    /* its share of the critical path; -1 if that is unknown */
};

struct efficiency {
    const struct timeline *timeline; /* pinned */
    size_t rank_count, thread_count; /* those that count; threads of all ranks together */
    int64_t start, end;              /* the part of the run that was measured */
    struct pop_value metrics[POP_METRIC_COUNT];
    uint64_t counts[CALL_COUNT_KINDS];
    enum basis counts_basis; /* assumed if events or threads are left out */
    bool unfinished;         /* the run is, so a summary must blame nobody */
    ARRAY(struct caveat) caveats;
    ARRAY(struct worker_time) workers; /* those that count, in numeric order */
    struct waits waits;                /* largest first */
    struct critical_path path;         /* empty if it is unknown */
    const struct causes *causes;       /* on aligned clocks, if the recorded ones disagree */
    const struct finding *headline;    /* what summaries lead with; NULL if they name nobody */
    const char *verdict;               /* that and the largest loss, in sentences; raw bytes */

    /* Private: */
    struct evidence ending; /* a hang or a crash; empty under a selector */
    struct causes own_causes;
    const struct efficiency *aligned; /* pinned, if the causes are its own; else NULL */
    struct arena arena;
};

const struct efficiency *efficiency_get(const struct scope *scope, const struct trace *trace,
                                        struct error *err);

/* The timeline whose times the causes have. */
static inline const struct timeline *efficiency_causes_timeline(const struct efficiency *efficiency)
{
    return efficiency->aligned ? efficiency->aligned->timeline : efficiency->timeline;
}

/* As the tables spell them: "load_balance", "mpi_send_calls", "late sender". */
const char *pop_metric_name(enum pop_metric metric);
const char *call_count_name(enum call_count kind);
const char *wait_kind_name(enum wait_kind kind);

/* For people: "Load balance", "MPI transfer efficiency". */
const char *pop_metric_title(enum pop_metric metric);

#endif
