/* The ranks whose traces are missing or cut short, which a reader of any finding should know of. */
#ifndef RANKFS_ANALYSIS_CAUSES_GAPS_H
#define RANKFS_ANALYSIS_CAUSES_GAPS_H

#include "analysis/causes/causes.h"

/* Whether the trace of one of these ranks may lack functions from any part of its time. */
bool gaps_hide_functions(const struct causes *causes, const struct ranges *ranks);

/* Names them in the details of the first finding. */
void say_gaps(struct causes *causes, const struct measured_run *run);

#endif
