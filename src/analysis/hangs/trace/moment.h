/*
 * Whether traces that do not say when they end can have ended at one moment, at which the job stood
 * still. A file that was cut at a record's edge looks like one that was written on request, so only
 * the ranks' own histories can tell.
 *
 * In a job that stands still, each rank waits for something that cannot come, except for the few
 * at fault. Cut files end anywhere: in calls that were about to return, and in different rounds.
 */
#ifndef RANKFS_ANALYSIS_HANGS_TRACE_MOMENT_H
#define RANKFS_ANALYSIS_HANGS_TRACE_MOMENT_H

#include "analysis/hangs/trace/stops.h"

/* For stops that have been examined. 1 if they can, 0 if not. */
int stops_share_moment(const struct stops *stops, struct error *err);

#endif
