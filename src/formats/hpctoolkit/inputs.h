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

/* It is a database with a meta.db. The roles of its inputs are then those of `enum db_kind`. */
#define TRAIT_METADB (TRAIT_OWN << 1)

enum {
    FIRST_GPU_THREAD = 500 /* hpcrun numbers a process's GPU streams from here */
};

/* What "PROGRAM-RANK-THREAD-HOST-PID-GENERATION" says. Without it, `host` is empty. */
struct hpc_stem {
    struct str text, program, host;
    uint64_t rank, thread, pid, generation;
};

struct hpc_stem hpc_parse_stem(struct str text);

struct hpc_worker {
    struct worker id;
    struct hpc_stem stem;
    /* One may be NULL. `values` is a profile, a metric-db file or profile.db. */
    const struct input *values, *trace;
    const struct metadb_thread *stored; /* its place in profile.db and trace.db, or NULL */
};

struct hpc_inputs {
    ARRAY(struct hpc_worker) workers; /* in numeric order */
    const struct input *database;     /* the main file if the run is hpcprof's, else NULL */
    struct metadb *metadb;            /* owned; NULL without TRAIT_METADB */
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
