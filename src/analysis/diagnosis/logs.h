/*
 * What logs add to a diagnosis. They are judged for a whole job at once, since a rank's standard
 * output, its standard error and the launcher's output are different runs.
 */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_LOGS_H
#define RANKFS_ANALYSIS_DIAGNOSIS_LOGS_H

#include "analysis/diagnosis/diagnosis.h"

/* Sets only what tells which job the run is of. */
int log_evidence(const struct scope *scope, struct evidence *out, struct error *err);

/* Sets `node_start` where each node keeps its ranks' logs in a directory of its own. */
int find_node_logs(const struct scope *scope, struct diagnosed_run *runs, size_t count,
                   struct error *err);

/*
 * For runs that have their jobs, and are in the order of those. It gives one run of each job that
 * has logs their findings and fates. It may move a launcher's run to another job.
 */
int judge_logs(const struct scope *scope, struct diagnosed_run *runs, size_t count,
               struct error *err);

#endif
