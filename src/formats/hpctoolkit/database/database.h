/*
 * The named call tree of a database of hpcprof's. Up to 2022.05 that is experiment.xml, with the
 * metric-db files beside it, which are read here. For later ones see metadb/metadb.h.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_DATABASE_DATABASE_H
#define RANKFS_FORMATS_HPCTOOLKIT_DATABASE_DATABASE_H

#include "formats/hpctoolkit/inputs.h"
#include "formats/hpctoolkit/naming/frames.h"

/* An exclusive value. */
struct hpc_charge {
    uint32_t frame; /* an index + 1, or 0 if it has none */
    uint32_t metric;
    double amount;
    bool has_line;
    bool only_line; /* another charge has the same amount for the frame */
};

struct hpc_charges {
    struct hpc_charge *items;
    size_t count, capacity;
};

/* A memo value. For a run that is no database it is empty. */
struct hpc_database {
    struct hpc_names names;
    struct hpc_frames frames;
    struct strtab metrics, modules;
    struct hpc_charges sums; /* over all workers, as experiment.xml has them */
    struct map columns;      /* from a metric-db's exclusive columns to their metrics */
    struct map rows;         /* from a metric-db's rows to their frames */
    struct map trace_ids;    /* from a trace's ids to their frames; if empty, the rows serve */
    struct problems problems;
};

const struct hpc_database *hpc_database_get(const struct scope *scope, struct error *err);

/* Fills the empty database from experiment.xml. */
int experiment_read(struct hpc_database *database, struct env *env, const struct input *experiment,
                    struct error *err);

/* Appends one worker's values. Returns 1, or 0 if the file had none that could be read. */
int metric_db_read(const struct hpc_database *database, struct files *files,
                   const struct input *input, struct hpc_charges *out, struct problems *problems,
                   struct error *err);

#endif
