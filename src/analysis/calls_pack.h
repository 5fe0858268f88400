/* The checkpoints of calls.h in the cache, kept so that a grown stream costs only its new spans. */
#ifndef RANKFS_ANALYSIS_CALLS_PACK_H
#define RANKFS_ANALYSIS_CALLS_PACK_H

#include "analysis/calls.h"
#include "index/pack.h"

/* How much had been gathered at the start of a span. */
struct calls_mark {
    struct call_totals totals;
    uint64_t counters, problems;
};

/* How far the pass over one worker has come. */
struct calls_progress {
    size_t spans;
    struct calls_mark before_last; /* the last span may grow, and is then done again */
    struct problems problems;
};

/* A zeroed one is empty. */
struct calls_pack {
    struct pack pack;
    ARRAY(uint32_t) names; /* from the pack's ids to the trace's, which change as ranks appear */
};

void calls_pack_load(struct calls_pack *kept, const struct scope *scope, const struct trace *trace);
void calls_pack_release(struct calls_pack *kept);

/* Fills the worker's checkpoints as far as the pack's still hold; at the least, the first. */
void calls_recall(const struct calls_pack *kept, const struct trace *trace, size_t worker,
                  struct worker_calls *own, struct calls_progress *progress);

void calls_pack_store(const struct scope *scope, const struct calls *calls,
                      const struct calls_progress *progress);

#endif
