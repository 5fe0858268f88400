/* Turns what the ends of a trace show into findings. Lack of memory sticks to the evidence. */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_WORDING_H
#define RANKFS_ANALYSIS_HANGS_TRACE_WORDING_H

#include "analysis/hangs/trace/culprits.h"
#include "model/finding.h"

/* "MPI_Recv in migrate", or either alone; NULL if the rank is in no recorded call. */
const char *stop_place(struct evidence *out, const struct stops *stops, const struct stop *stop);

/* Adds none if the job only looks as a running one does. */
void add_hang_finding(struct evidence *out, const struct stops *stops,
                      const struct stop_waits *waits, const struct culprits *culprits);

void add_crash_finding(struct evidence *out, const struct stops *stops, const struct ranges *ranks);

#endif
