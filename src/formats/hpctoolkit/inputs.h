/* Which files make an HPCToolkit run, and which worker wrote each. From names and headers alone. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_INPUTS_H
#define RANKFS_FORMATS_HPCTOOLKIT_INPUTS_H

#include "run/finder.h"
#include "run/run.h"
#include "run/worker.h"

#define HPC_FOLDER "hpctoolkit"

enum hpc_role {
    ROLE_PROFILE, /* with call paths, or flat */
    ROLE_TRACE,
    ROLE_METRIC_DB,
    ROLE_EXPERIMENT,
    ROLE_STRUCTURE,
    ROLE_TRACE_COPY
};

/* A process has left only its log. Logs are no inputs of this run: they have a folder of their own.
 */
#define TRAIT_LONE_LOG TRAIT_OWN

/* What "PROGRAM-RANK-THREAD-HOST-PID-GENERATION" says. Without it, `host` is empty. */
struct hpc_stem {
    struct str text, program, host;
    uint64_t rank, thread, pid, generation;
};

struct hpc_stem hpc_parse_stem(struct str text);

struct hpc_worker {
    struct worker id;
    struct hpc_stem stem;
    /* One may be NULL. In a database, `values` is the metric-db file, and else the profile. */
    const struct input *values, *trace;
};

struct hpc_inputs {
    ARRAY(struct hpc_worker) workers; /* in numeric order */
    const struct input *experiment;   /* if the run is a database of hpcprof's, else NULL */
    struct problems problems;
};

/* Adds the directory's run, if it has one, with its traits. */
int hpc_find(struct finder *finder, struct error *err);

const struct hpc_inputs *hpc_inputs_get(const struct scope *scope, struct error *err); /* pinned */

static inline const char *hpc_worker_file(const struct hpc_worker *worker)
{
    return (worker->values ? worker->values : worker->trace)->path;
}

/* Adds the problem of a worker that has left a trace and no profile. */
void hpc_report_orphan(const struct hpc_worker *worker, struct problems *problems);

#endif
