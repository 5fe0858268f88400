/* Per-rank text logs. */
#include "formats/format.h"

#include "formats/logs/find/find.h"
#include "formats/logs/log.h"

const struct format logs_format = {
    .name = "logs",
    .title = "Per-rank logs",
    .looks_for =
        "text files whose names differ in a rank, host or pid, and the output of Open MPI, "
        "torchrun, glog and HPCToolkit; one file with every rank's labelled lines; "
        "-o logs=out.%r.txt names others",
    .find = logs_find,
    .traits = TRAIT_LOG,
    .log = log_get,
    .log_heads = log_heads_get,
    .workers = log_workers_table,
};
