/* How efficiency changes over runs of several sizes, from OTF-CPT's reports or from traces. */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_SCALING_H
#define RANKFS_ANALYSIS_EFFICIENCY_SCALING_H

#include "analysis/efficiency/efficiency.h"
#include "formats/otfcpt/report.h"

/* A run's values are those of enum pop_metric, and then these, which compare it with the base. */
enum scaling_metric {
    SCALING_STRONG_COMPUTATION = POP_METRIC_COUNT,
    SCALING_STRONG_GLOBAL,
    SCALING_WEAK_COMPUTATION,
    SCALING_WEAK_GLOBAL,
    SCALING_SPEEDUP,
    SCALING_METRIC_COUNT
};

/* What is unknown is NaN. */
struct scaling_run {
    const char *name;          /* raw bytes */
    double processes, threads; /* `threads` is of all processes together */
    double values[SCALING_METRIC_COUNT];
    double calls[CALL_COUNT_KINDS], ompt[OTFCPT_OMPT_COUNTS];
    const char *basis; /* "reported"; or of a trace, "exact" or "assumed" */
    bool assumed;      /* its basis is */
    const char *flag;  /* a word for why it is compared with no other run, or NULL */
};

/* A zeroed one is empty. Add the runs, then finish it. */
struct scaling {
    ARRAY(struct scaling_run) runs;
    const struct scaling_run *base; /* the smallest sound run that has times, or NULL */
    bool threaded;                  /* some run has, or may have, more threads than processes */
    struct problems problems;
    struct arena arena;
};

/* Both copy all that they keep. */
int scaling_add_reports(struct scaling *scaling, const struct otfcpt_reports *reports,
                        struct error *err);
int scaling_add_trace(struct scaling *scaling, const char *name,
                      const struct efficiency *efficiency, struct error *err);

/* Sorts the runs by threads, then by processes, and compares each with the base. */
void scaling_finish(struct scaling *scaling);
void scaling_release(struct scaling *scaling);

#endif
