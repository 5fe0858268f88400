/*
 * Tells which jobs a launcher's output speaks for.
 *
 * A launcher mostly writes only when ranks fail, which may be long after their last stamp, and it
 * writes one file for all attempts. So its output is not sorted into a job as other runs are. It
 * speaks for the nearest jobs in or below its directory, each from its start up to the next one's.
 * Without times it speaks only if there is no choice.
 */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_LAUNCHERS_H
#define RANKFS_ANALYSIS_DIAGNOSIS_LAUNCHERS_H

#include "analysis/diagnosis/diagnosis.h"

struct linked_job {
    struct diagnosed_run *runs;
    size_t count; /* 0 for a launcher's output that has joined another job */
    int64_t start, end;
    uint64_t launch, batch;
    bool of_launcher;
    size_t nearness; /* of the nearest launcher's output; 0 without any */
};

/* A launcher's output, and a job that it speaks for. */
struct link {
    struct diagnosed_run *launcher;
    size_t job; /* an index */
    int64_t from, to;
};

/* A zeroed one is empty. */
struct linking {
    ARRAY(struct linked_job) jobs;
    ARRAY(struct link) links; /* by job */
    bool failed;              /* memory ran out; sticky */
};

/*
 * For runs that have their jobs, and are in the order of those. A launcher's run gets the number of
 * the last job that it speaks for. Release `linking` even on failure.
 */
int link_launchers(struct linking *linking, struct diagnosed_run *runs, size_t count,
                   struct error *err);
void linking_release(struct linking *linking);

#endif
