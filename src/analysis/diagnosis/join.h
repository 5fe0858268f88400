/*
 * Joins the evidence of one job's runs. A finding that several runs make is given once. One that
 * another explains, such as the hang behind a crash, becomes that one's support. A hang that a
 * trace or a dump only suspects is confirmed by a timeout, and refuted by a normal end.
 */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_JOIN_H
#define RANKFS_ANALYSIS_DIAGNOSIS_JOIN_H

#include "analysis/diagnosis/diagnosis.h"

/* Appends the job's conclusions to those of the diagnosis. */
int join_evidence(struct diagnosis *diagnosis, const struct diagnosed_run *runs, size_t count,
                  struct error *err);

#endif
