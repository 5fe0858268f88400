/* The files that every run with a trace has. */
#ifndef RANKFS_LAYOUT_FOLDERS_TRACE_H
#define RANKFS_LAYOUT_FOLDERS_TRACE_H

#include "analysis/scope.h"
#include "layout/entry.h"

/* trace/ and clocks.tsv, for runs with TRAIT_TRACE. */
extern const struct entry trace_entries[];

/* Appends the problems of the run's trace and of its events, if it has a trace. */
int trace_problems(const struct scope *scope, struct problems *out, struct error *err);

#endif
