/* The checkpoints of calls.h in the cache, kept so that a grown stream costs only its new spans. */
#ifndef RANKFS_ANALYSIS_CALLS_CALLS_PACK_H
#define RANKFS_ANALYSIS_CALLS_CALLS_PACK_H

#include "analysis/calls/calls.h"
#include "index/bundle.h"

/* How much had been gathered at the start of a span. */
struct calls_mark {
    struct call_totals totals;
    uint64_t frames, counters, problems;
};

/* How far the pass over one worker has come. */
struct calls_progress {
    size_t spans;
    struct calls_mark before_last; /* the last span may grow, and is then done again */
    struct problems problems;
    struct strtab categories; /* its frames refer to these */
};

/* Fills the worker's checkpoints as far as the pack's still hold; at the least, the first. */
int calls_recall(const struct bundle *kept, const struct trace *trace, size_t worker,
                 struct worker_calls *own, struct calls_progress *progress, struct error *err);
void worker_calls_release(struct worker_calls *own);

/* Appends one worker's entry. Names go in as text, since their ids change as ranks appear. */
void calls_pack(struct calls *calls, size_t worker, const struct calls_progress *progress,
                struct bundle_writer *writer);

#endif
