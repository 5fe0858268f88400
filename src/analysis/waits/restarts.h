/*
 * Lets the walk of a short window pass over the rest of a long trace.
 *
 * A walk can begin at any moment at which no message is on its way and no collective is under way,
 * since all later records pair up as they would from the start. It can stop once everything that
 * began in the window has ended. The walk of the whole run notes both on a grid of moments, and the
 * cache keeps that. A run that never has such a moment is still walked from its start.
 */
#ifndef RANKFS_ANALYSIS_WAITS_RESTARTS_H
#define RANKFS_ANALYSIS_WAITS_RESTARTS_H

#include "analysis/trace/timeline.h"
#include "analysis/waits/stats.h"
#include "base/map.h"

/* What only the whole run shows. */
struct whole_walk {
    struct walk_stats stats;
    unsigned fallbacks;
    bool can_restart; /* false if it carries more from moment to moment than is noted here */
};

/* A zeroed one notes nothing. Lack of memory is sticky. */
struct restarts {
    int64_t cell; /* the time from one moment to the next */
    struct restart_cell *cells;
    ARRAY(struct group_count) counts;
    struct map latest; /* from a group to its last index in `counts` + 1 */
    struct whole_walk whole;
    bool failed;
};

/* Whether the run is long enough for them to save time. `all` has no window, here and below. */
bool restarts_pay(const struct timeline *all);

/* Noting. Times are those of the timeline, each on its own rank's clock. */
void restarts_begin(struct restarts *restarts, const struct timeline *all);

/* Something begins at `first` whose end, or that of its partner's call, is at `last`. */
void restarts_reach(struct restarts *restarts, int64_t first, int64_t last);

/* The same, where no walk may begin in between. */
void restarts_tie(struct restarts *restarts, int64_t first, int64_t last);

/* A group's operation with this number ends at `time`. */
void restarts_count(struct restarts *restarts, uint32_t group, uint64_t sequence, int64_t time);

/* Ends the noting, and stores the result in the cache. */
int restarts_finish(struct restarts *restarts, const struct timeline *all,
                    const struct whole_walk *whole, struct error *err);

/* Fills the zeroed `restarts`, if the cache has them. Release it either way. */
bool restarts_load(struct restarts *restarts, const struct timeline *all);
void restarts_release(struct restarts *restarts);

/* The part of a run that must be walked. */
struct excerpt {
    int64_t start, stop; /* 0 and INT64_MAX stand for its ends */
    struct map counts;   /* from a group to its operations before `start` */
    struct whole_walk whole;
};

/* Fills the zeroed `excerpt` for a window. False if memory is out; release its map either way. */
bool restarts_choose(const struct restarts *restarts, int64_t from, int64_t to,
                     struct excerpt *excerpt);

#endif
