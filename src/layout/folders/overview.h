/* trace/overview/: a whole trace in two pictures and a table. */
#ifndef RANKFS_LAYOUT_FOLDERS_OVERVIEW_H
#define RANKFS_LAYOUT_FOLDERS_OVERVIEW_H

#include "analysis/trace/overview.h"
#include "layout/entry.h"

/* For trace/ to splice in. */
extern const struct entry overview_entries[];

/* The pinned overview of a run that has TRAIT_TRACE, or NULL. */
const struct overview *scope_overview(const struct scope *scope, struct error *err);

#endif
