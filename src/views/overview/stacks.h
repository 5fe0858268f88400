/* stacks.txt: the calls that are open where each worker's trace ends, with equal stacks together.
 */
#ifndef RANKFS_VIEWS_OVERVIEW_STACKS_H
#define RANKFS_VIEWS_OVERVIEW_STACKS_H

#include "analysis/trace/timeline.h"

int trace_stacks(const struct timeline *timeline, struct buf *out, struct error *err);

#endif
