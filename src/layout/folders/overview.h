/* trace/overview/: a whole trace in two pictures and a table. */
#ifndef RANKFS_LAYOUT_FOLDERS_OVERVIEW_H
#define RANKFS_LAYOUT_FOLDERS_OVERVIEW_H

#include "analysis/scope.h"
#include "layout/entry.h"

/* For trace/ to splice in. */
extern const struct entry overview_entries[];

#endif
