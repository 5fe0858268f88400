/* What a TAU run's traces say about their workers. */
#ifndef RANKFS_FORMATS_TAU_WORKERS_H
#define RANKFS_FORMATS_TAU_WORKERS_H

#include "model/table.h"
#include "run/run.h"

/* workers.tsv: a row for each worker with a trace, and for each other one with a profile file. */
table_function tau_workers_table;

/* metadata.tsv: the "key | value" events in each rank's edf. */
table_function tau_metadata_table;

#endif
