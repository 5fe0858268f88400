/*
 * One answer from all the runs in and below a directory. Each run's own analysis gives its evidence
 * (sources.h). The runs are sorted into jobs (jobs.h), and the evidence of each job is joined
 * (join.h).
 *
 *     diagnosis_add(diagnosis, ...), and fill its evidence;    for each run
 *     diagnosis_conclude(diagnosis, scope, err);
 */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_DIAGNOSIS_H
#define RANKFS_ANALYSIS_DIAGNOSIS_DIAGNOSIS_H

#include "model/finding.h"

struct run;
struct scope;

struct diagnosed_run {
    const struct run *run; /* borrowed */
    const char *directory; /* from the diagnosed one; "" for that itself */
    const char *folder;    /* under merged/ */
    const char *path;      /* of that folder, like "traces/merged/chrome" */
    struct evidence evidence;
    uint32_t node_start; /* its first rank, if it is only a later node's part of a job; else 0 */
    size_t job;
    int64_t job_end; /* the latest time of any of that job's runs, or NO_NUMBER */
};

/* A finding, and the run whose analysis made it. */
struct citation {
    const struct finding *finding;
    const struct diagnosed_run *source;
};

enum {
    MOST_CITATIONS = 4
};

/* A finding about a job, which several of its runs may support. */
struct conclusion {
    struct finding finding; /* it borrows from the first citation, and fills gaps from the rest */
    struct citation citations[MOST_CITATIONS];
    size_t citation_count;
    const struct rank_fate *culprit; /* one of the ranks at fault that has last words, or NULL */
    size_t order;                    /* among those of its job, the weightiest first */
};

/* A zeroed one is empty. */
struct diagnosis {
    ARRAY(struct diagnosed_run) runs;
    size_t job_count;
    ARRAY(struct conclusion) conclusions; /* the most important first; at least one */
    size_t damaged;                       /* how many errors the runs' inputs have */
    struct arena arena;
};

/* Adds a run with empty evidence, and returns it until the next call. NULL if memory is out. */
struct diagnosed_run *diagnosis_add(struct diagnosis *diagnosis, const char *directory,
                                    const char *merged, const char *folder);

/* Given the `scope` that holds all the runs, and not NULL, it may ask some of them again. */
int diagnosis_conclude(struct diagnosis *diagnosis, const struct scope *scope, struct error *err);
size_t diagnosis_cost(const struct diagnosis *diagnosis);
void diagnosis_release(struct diagnosis *diagnosis);

/* The run that a conclusion mainly rests on; NULL if there is no run at all. */
static inline const struct diagnosed_run *conclusion_source(const struct conclusion *conclusion)
{
    return conclusion->citations[0].source;
}

#endif
