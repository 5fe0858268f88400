/*
 * Dependencies in blocking collectives. The k-th call of each member of a communicator belongs to
 * one operation.
 *
 * Where the trace names no communicator, all ranks are taken for its members, and the times must
 * bear that out. A rank that left before others had entered depends only on the rest.
 */
#ifndef RANKFS_ANALYSIS_WAITS_COLLECTIVES_H
#define RANKFS_ANALYSIS_WAITS_COLLECTIVES_H

#include "analysis/waits/state.h"

/* When a collective call ends: adds the rank to its operation. */
int collective_arrive(struct walk *walk, struct rank *rank, const struct walk_event *leave,
                      struct error *err);

/* Then lets it leave. 1 if a rank that it depends on has not arrived, and it is now blocked. */
int collective_leave(struct walk *walk, struct rank *rank, struct error *err);

/* After the walk: counts the operations that some member never joined. */
void collectives_finish(struct walk *walk);
void collectives_release(struct walk *walk);

#endif
