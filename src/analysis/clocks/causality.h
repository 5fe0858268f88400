/* Shifts clocks as little as it takes for no message to arrive before it is sent. */
#ifndef RANKFS_ANALYSIS_CLOCKS_CAUSALITY_H
#define RANKFS_ANALYSIS_CLOCKS_CAUSALITY_H

#include "analysis/calls/messages.h"
#include "analysis/clocks/clocks.h"

/*
 * Starts from the shifts in `clocks`, and moves the ranks that have no source before any other. If
 * no constant shifts can do it, because the clocks drift or messages are mismatched, all stay.
 * `anchors` is the same for ranks whose clocks are known to agree; see collectives.h.
 */
int causality_enforce(struct env *env, const struct calls *calls, const struct rank_workers *ranks,
                      struct clocks *clocks, const uint32_t *anchors, struct error *err);

#endif
