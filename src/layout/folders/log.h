/* The files that every run with a log has. */
#ifndef RANKFS_LAYOUT_FOLDERS_LOG_H
#define RANKFS_LAYOUT_FOLDERS_LOG_H

#include "layout/entry.h"

/* all.log and its neighbours, for runs with TRAIT_LOG. */
extern const struct entry log_entries[];

/* Appends the problems of the run's log, if it has one. */
int log_problems(const struct scope *scope, struct problems *out, struct error *err);

#endif
