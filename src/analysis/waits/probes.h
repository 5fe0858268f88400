/*
 * A program may do its waiting before the call that receives: in a blocking probe, or in a loop
 * that does nothing but poll. That time is the thread's `probe`, and waits for what the call waits
 * for.
 */
#ifndef RANKFS_ANALYSIS_WAITS_PROBES_H
#define RANKFS_ANALYSIS_WAITS_PROBES_H

#include "analysis/waits/state.h"

/* The thread enters a call of this kind, and its `call` is still the one before. */
void probes_update(struct thread *thread, enum call_kind kind, int64_t now);

#endif
