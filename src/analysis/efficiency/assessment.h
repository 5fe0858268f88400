/*
 * The step between a finished walk and the POP metrics: the quantities that were measured, and how
 * far each can be trusted. Private to this folder.
 */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_ASSESSMENT_H
#define RANKFS_ANALYSIS_EFFICIENCY_ASSESSMENT_H

#include "analysis/efficiency/efficiency.h"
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

struct assessment {
    const struct walk *walk;
    struct efficiency *result;
    struct pop_value values[QUANTITY_COUNT]; /* in nanoseconds */
    enum basis floor;                        /* no value has a better basis than this */
    int64_t longest_rank, start_spread;
    bool has_openmp;
    bool hides_waits; /* for lack of calls or of a common clock, any time may be waiting */
    bool failed;      /* memory ran out */
};

/* caveats.c: adds the result's caveats, and gives each quantity its basis. */
void assess_caveats(struct assessment *assessment);

/* explain.c: sets the result's causes. */
int assess_causes(const struct assessment *assessment, struct error *err);

/* verdict.c: sets the result's verdict. Call it last. */
int assess_verdict(const struct assessment *assessment, struct error *err);

/* Whether any such call is open at some time within the window, wherever it was entered. */
static inline bool in_window(const struct walk_stats *stats, enum call_kind kind)
{
    return stats->entered[kind] > stats->left_before[kind];
}

static inline double in_seconds(double ns)
{
    return ns / 1e9;
}

#endif
