/* What a TAU run's traces say about their workers. */
#ifndef RANKFS_FORMATS_TAU_WORKERS_H
#define RANKFS_FORMATS_TAU_WORKERS_H

#include "run/run.h"
#include "run/worker.h"

/* workers.tsv: a row for each worker with a trace, and for each other one with a profile file. */
int tau_workers_write(const struct scope *scope, struct buf *out, struct error *err);

/* metadata.tsv: the "key | value" events in each rank's edf. */
int tau_metadata_write(const struct scope *scope, struct buf *out, struct error *err);

#endif
