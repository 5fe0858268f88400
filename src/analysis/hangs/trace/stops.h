/* The stops of all ranks of a trace, and whether they show the job at one moment. */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_STOPS_H
#define RANKFS_ANALYSIS_HANGS_TRACE_STOPS_H

#include "analysis/hangs/trace/stop.h"

struct stops {
    const struct timeline *timeline;
    struct stop *items; /* ascending */
    size_t count;
    struct ranges unrecorded; /* ranks that the job is known to have, and that have no events */
    bool examined;            /* only if some rank may be waiting */
    bool all_join;            /* as far as can be seen, every collective is one of all ranks */

    /*
     * Some rank waits, and nothing shows that the job went on: no trace ends at a flush or is
     * proved by another to be an old one, and a wait whose length is known is an unusual one.
     * If no such length is known, see moment.h.
     */
    bool stand_still;
};

/* `timeline` must have no selectors. Call stops_release even if this fails. */
int stops_find(struct stops *stops, const struct timeline *timeline, struct error *err);
void stops_release(struct stops *stops);

/* NULL if that rank has no events. */
const struct stop *stops_of_rank(const struct stops *stops, uint32_t rank);

static inline bool stop_waits(const struct stop *stop)
{
    return stop->state != STOP_BUSY && stop->state != STOP_FINISHED;
}

#endif
