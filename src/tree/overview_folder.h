/* trace/overview/: a whole trace in two pictures and a table. */
#ifndef RANKFS_TREE_OVERVIEW_FOLDER_H
#define RANKFS_TREE_OVERVIEW_FOLDER_H

#include "analysis/overview.h"
#include "tree/family.h"

/* For trace/ to splice in. */
extern const struct entry overview_entries[];

/* The pinned overview of a run that has TRAIT_TRACE, or NULL. */
const struct overview *scope_overview(const struct scope *scope, struct error *err);

#endif
