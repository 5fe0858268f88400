/* Turns what was found in a history into findings. Lack of memory sticks to the evidence. */
#ifndef RANKFS_ANALYSIS_HANGS_WORDING_H
#define RANKFS_ANALYSIS_HANGS_WORDING_H

#include "analysis/hangs/attendance.h"
#include "analysis/hangs/judgement.h"

/* "group 0 (default_pg)" */
const char *group_phrase(struct evidence *out, const struct history_group *group);

/* A finding of these ranks, which may be NULL, with the paths to open. NULL if memory is out. */
struct finding *add_history_finding(struct evidence *out, enum finding_kind kind, enum basis basis,
                                    const struct ranges *ranks);

void add_standstill_finding(struct evidence *out, const struct standstill *standstill,
                            const struct judgement *judgement);

#endif
