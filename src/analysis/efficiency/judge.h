/* From a finished walk to what can be said of the run, and how surely. */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_JUDGE_H
#define RANKFS_ANALYSIS_EFFICIENCY_JUDGE_H

#include "analysis/waits/walk.h"

/* What the POP formulas are made of. */
enum quantity {
    AVG_USEFUL,
    AVG_RANK_USEFUL, /* of each rank's busiest thread, weighted by the rank's threads */
    MAX_USEFUL,
    PROCESS_PATH,
    CRITICAL_PATH,
    OUTSIDE_OPENMP,
    RUNTIME,
    QUANTITY_COUNT
};

struct judgement {
    struct walk *walk;
    struct pop_value values[QUANTITY_COUNT]; /* in nanoseconds */
    enum basis floor;                        /* no value is surer than this */
    int64_t longest_rank, start_spread;
    bool has_openmp;
    bool failed; /* memory ran out */
};

/* caveats.c: adds the result's caveats, and gives each quantity its basis. */
void judge_caveats(struct judgement *judgement);

/* verdict.c */
int judge_verdict(const struct judgement *judgement, struct error *err);

/* Whether any such call is open at some time within the window, wherever it was entered. */
static inline bool in_window(const struct findings *found, enum call_kind kind)
{
    return found->begun[kind] > found->over[kind];
}

static inline double in_seconds(double ns)
{
    return ns / 1e9;
}

#endif
