/*
 * Which recording each PREFIX<n>.cilklog belongs to. A prefix may end in a digit, so the names
 * alone do not say. The role of a run's input is its worker's number.
 */
#ifndef RANKFS_FORMATS_CILK_FIND_H
#define RANKFS_FORMATS_CILK_FIND_H

#include "run/finder.h"
#include "run/run.h"

#define CILK_EXTENSION ".cilklog"

int cilk_find(struct finder *finder, struct error *err);

struct str cilk_prefix(const struct run *run); /* borrowed from the run */

/* Appends the path, relative to RESULTS, that a worker's file has or would have. */
void cilk_path(const struct run *run, uint32_t worker, struct buf *out);

#endif
