/*
 * One forward pass over all workers' events that finds the wait states and the critical path.
 *
 * Each thread carries the length of the longest path of useful work that ends at its current event.
 * It publishes that length when it enters a send, a collective or a barrier. Whoever depends on
 * that call takes the larger of the published length and its own. For example:
 *
 *     rank 0   works 6 s, sends                  publishes 6
 *     rank 1   works 2 s, receives, works 3 s    max(2, 6) + 3 = 9, after a wait of 4 s
 *
 * The largest length at the end is that of the critical path.
 *
 * The threads of one rank share a clock, so they are walked in the order of time. Ranks need not
 * share one: a rank that needs a length which is not yet published is blocked until it is. So the
 * path depends only on each thread's own durations, and clock skew cannot change it. Of the ranks
 * that are not blocked, the earliest runs, which keeps few messages in flight. If all are blocked,
 * one is forced on.
 *
 * That needs records that pair up. Where they do not, the walk starts again with a fallback (see
 * state.h), and finds the partners of just those calls from the clocks. Such a call ends only once
 * all other ranks have been walked up to its time. If that finds nobody either, the call loses its
 * own edge, and its time is counted as in doubt.
 *
 * Under time= only time within the window is counted. The walk begins and stops as near to it as
 * lets messages pair up rightly; see restarts.h. Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_WAITS_WALK_H
#define RANKFS_ANALYSIS_WAITS_WALK_H

#include "analysis/waits/state.h"

/* Fills in `walk`, whose results the caller then reads. Call walk_release even if it fails. */
int walk_run(struct walk *walk, const struct timeline *selected, struct error *err);
void walk_release(struct walk *walk);

/*
 * walk.c, for walk_run in plan.c: walks the excerpt of `all`, which is `selected` without its
 * window. It stops as soon as it wants a fallback that it has not got.
 */
int walk_once(struct walk *walk, const struct timeline *all, const struct timeline *selected,
              const struct excerpt *excerpt, unsigned fallbacks, struct error *err);

/* The same workers from `start` on, or with 0 without any window. Pinned, or NULL. */
const struct timeline *walk_timeline_from(const struct timeline *timeline, int64_t start,
                                          struct error *err);

static inline int64_t walk_window_end(const struct timeline *selected)
{
    return selected->to == INT64_MAX ? INT64_MAX : selected->last_ns;
}

/* setup.c, for walk_once: fills in the kinds of calls, the ranks and their threads. */
int walk_set_up(struct walk *walk, struct error *err);

/* Looks at an event of a thread. True when it has seen enough. */
typedef bool event_visitor(const struct walk *walk, void *arg, const struct event *event);
int walk_scan(const struct walk *walk, const struct timeline *timeline, size_t worker,
              event_visitor *visit, void *arg, struct error *err);

static inline bool walk_follows(const struct walk *walk, const struct thread *thread)
{
    return thread->kind == THREAD_MAIN ||
           (thread->kind != THREAD_OTHER && !walk->stats.untimed_threads);
}

#endif
