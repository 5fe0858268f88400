/*
 * Tells which runs are of one job, so that no job's log explains another's hang.
 *
 * A job has one run of each name, or one for each node. So where two directories both hold
 * `logs/stderr`, their folders are different jobs. Otherwise a run joins the one job that it can
 * belong to: of the same launch, and at the same time as far as that is known. If it could belong
 * to several, it stands alone.
 */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_JOBS_H
#define RANKFS_ANALYSIS_DIAGNOSIS_JOBS_H

#include "analysis/diagnosis/diagnosis.h"

/* As err/ does, whose files may be named like those of out/ beside it. */
bool directory_holds_errors(const struct diagnosed_run *run);

/* Sets each run's `job`, from 0 up. It reorders the runs. */
int jobs_assign(struct diagnosed_run *runs, size_t count, size_t *job_count, struct error *err);

#endif
