/* OTF-CPT's reports, in any of their layouts. Rows are known by their labels, not their places. */
#ifndef RANKFS_FORMATS_OTFCPT_REPORT_H
#define RANKFS_FORMATS_OTFCPT_REPORT_H

#include "run/run.h"

/* In the order in which a report has them, as are all the lists below. */
enum otfcpt_time {
    OTFCPT_AVG_USEFUL,
    OTFCPT_MAX_USEFUL,
    OTFCPT_CRITICAL_PATH,
    OTFCPT_MAX_PROCESS_PATH,
    OTFCPT_RUNTIME,
    OTFCPT_TIMES
};

/* The efficiencies are these five overall, then for MPI, then for OpenMP. */
enum otfcpt_factor {
    OTFCPT_PARALLEL,
    OTFCPT_LOAD_BALANCE,
    OTFCPT_COMMUNICATION,
    OTFCPT_SERIALISATION,
    OTFCPT_TRANSFER,
    OTFCPT_FACTORS
};

enum {
    OTFCPT_EFFICIENCIES = 3 * OTFCPT_FACTORS,
    OTFCPT_MPI_COUNTS = 9,
    OTFCPT_OMPT_COUNTS = 7,
    MOST_REPORTS_OF_A_FILE = 4096
};

/* Why a report is not to be trusted; later ones are graver. */
enum otfcpt_fault {
    OTFCPT_SOUND,
    OTFCPT_INCOMPLETE,
    OTFCPT_IMPOSSIBLE,
    OTFCPT_NAN
};

/* What a report does not tell is NaN. */
struct otfcpt_report {
    const struct run_input *input;
    uint64_t line;             /* where it starts */
    bool alone;                /* its file has no other */
    double processes, threads; /* `threads` is of all processes together */
    double times[OTFCPT_TIMES];
    double efficiencies[OTFCPT_EFFICIENCIES]; /* fractions, however they were printed */
    double mpi[OTFCPT_MPI_COUNTS], ompt[OTFCPT_OMPT_COUNTS];
    enum otfcpt_fault fault;
};

/* A memo value. */
struct otfcpt_reports {
    ARRAY(struct otfcpt_report) reports; /* in the order of the inputs, and at least one of each */
    struct problems problems;
};

const struct otfcpt_reports *otfcpt_reports_get(const struct scope *scope, struct error *err);

#endif
