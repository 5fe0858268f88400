/* A database of hpcprof's, up to 2022.05: experiment.xml, and the metric-db files beside it. */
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

/* Appends one worker's values. Returns 1, or 0 if the file had none that could be read. */
int metric_db_read(const struct hpc_database *database, struct files *files,
                   const struct input *input, struct hpc_charges *out, struct problems *problems,
                   struct error *err);

#endif
