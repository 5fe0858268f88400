/*
 * What each worker has done since any given moment, by site. It reads the worker's events as far as
 * it is asked to.
 *
 * A worker's time is a series of slices, each in one site. The latest are in memory. Older ones go
 * to a scratch file in blocks, each with the running totals at its end, so that a long interval
 * costs one block and a subtraction. Not thread-safe.
 */
#ifndef RANKFS_ANALYSIS_CAUSES_WORK_LOG_H
#define RANKFS_ANALYSIS_CAUSES_WORK_LOG_H

#include "analysis/causes/sites.h"
#include "analysis/trace/read_ahead.h"

struct site_time {
    int64_t ns;
    int64_t at; /* when the worker last entered the site */
    bool listed;
};

/* Time by site. A zeroed one is empty. */
struct work {
    ARRAY(struct site_time) by_site; /* of all sites that there were when it was filled */
    ARRAY(uint32_t) used;            /* those that may have any */
};

void work_release(struct work *work);

struct work_log *work_log_new(const struct timeline *timeline, struct read_ahead *ahead,
                              struct sites *sites, struct error *err);
void work_log_free(struct work_log *log); /* accepts NULL */

/* Counts the worker's time up to `until` as work, as far as it has not been counted. */
int work_log_advance(struct work_log *log, uint32_t worker, int64_t until, struct error *err);

/* The same as waiting. Sets how much that was, and the call path in which it ended. */
int work_log_wait(struct work_log *log, uint32_t worker, int64_t until, int64_t *ns, uint32_t *path,
                  struct error *err);

/* From now on no interval of the worker begins before `time`. */
void work_log_forget(struct work_log *log, uint32_t worker, int64_t time);

/*
 * Advances the worker to `until`, and replaces `work` with what it did from `*from` to then.
 * SITE_WAITING has all waiting that has been counted since `*from`, which is raised if it is
 * forgotten.
 */
int work_log_sum(struct work_log *log, uint32_t worker, int64_t *from, int64_t until,
                 struct work *work, struct error *err);

#endif
