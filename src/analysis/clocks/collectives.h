/* Shifts clocks so that the all-to-all collectives of each communicator end together. */
#ifndef RANKFS_ANALYSIS_CLOCKS_COLLECTIVES_H
#define RANKFS_ANALYSIS_CLOCKS_COLLECTIVES_H

#include "analysis/calls/messages.h"
#include "analysis/clocks/clocks.h"

/*
 * Places the ranks that have no source yet. Only members of one communicator are compared, and
 * shifts are passed on through the ranks that communicators share. Ranks that are connected so
 * keep their clocks unless some collective shows that those disagree.
 *
 * Ranks that have marks keep their shifts, unless the collectives of all ranks prove that the marks
 * were set a little apart, as on a busy machine.
 *
 * `anchors` has, by rank, the index of the rank that its shift was derived from in the end. It is
 * set for those that are placed here.
 */
int collectives_align(struct env *env, const struct calls *calls, const struct rank_workers *ranks,
                      struct clocks *clocks, uint32_t *anchors, struct error *err);

#endif
