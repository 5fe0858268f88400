/* What a person asks of a profile first: where the time goes, what is uneven, and who is late. */
#ifndef RANKFS_ANALYSIS_PROFILE_HOTSPOTS_H
#define RANKFS_ANALYSIS_PROFILE_HOTSPOTS_H

#include "model/profile/profile.h"

enum {
    MOST_HOTSPOTS = 10
};

/* One function, without what idle workers spent in it. Amounts are in the metric's unit. */
struct hotspot {
    const struct function_spec *function; /* borrowed from the profile */
    double calls;                         /* NaN if unknown */
    double exclusive, inclusive;
    double share;      /* exclusive, as a part of `busy_total` */
    double mean, peak; /* of exclusive, over ranks, or over threads if there is one rank */
    struct worker peak_worker;
};

/* The rank, or the thread if there is one rank, with the most outside MPI and waiting. */
struct straggler {
    bool named;   /* not if the run is unfinished, or has no two to compare */
    bool notable; /* named, and far enough from the others for a verdict */
    struct worker worker;
    double work, mean_work, least_work;
};

struct hotspots {
    bool by_rank;               /* ranks are compared, and not threads */
    bool unfinished;            /* so nobody is blamed */
    bool compared;              /* there are two to compare, so an empty `uneven` means something */
    double busy_total, waiting; /* of the workers that are not idle */
    double idle_total;
    size_t idle_workers;
    struct hotspot top[MOST_HOTSPOTS];     /* by exclusive */
    struct hotspot uneven[MOST_HOTSPOTS];  /* by peak - mean; only those where that matters */
    struct hotspot details[MOST_HOTSPOTS]; /* those that overlap others, by exclusive */
    size_t top_count, uneven_count, detail_count;
    struct straggler straggler;
};

/*
 * If the profile's problems, or the run's `others` (which may be NULL), say that it is unfinished,
 * no straggler is named and nothing uneven: ranks that stopped at different times would pass for
 * it.
 */
void hotspots_find(const struct profile *profile, const struct metric *metric,
                   const struct problems *others, struct hotspots *out);

/* The name of the worker's rank, or its own if threads are compared. */
struct worker_name hotspots_peer_name(const struct hotspots *spots, struct worker worker);

/*
 * The metric to show if there is room for one. Of those that are not all zero: elapsed time, else
 * the first time, else the first. NULL if there is none.
 */
const struct metric *profile_main_metric(const struct profile *profile);

/* Ranks start and end at different times, which says nothing of the program. */
static inline bool is_outside_run(enum call_kind kind)
{
    return kind == CALL_INIT || kind == CALL_FINALIZE;
}

/* max / mean - 1 over ranks, or over threads if there is one rank. NaN if the mean is 0. */
double function_imbalance(const struct profile *profile, const struct function_cost *cost);

/* By name, then module, file and line. */
int function_compare(const struct function_spec *a, const struct function_spec *b);

#endif
