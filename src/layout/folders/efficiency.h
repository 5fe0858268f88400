/* efficiency/, for runs whose trace records calls into MPI and OpenMP. */
#ifndef RANKFS_LAYOUT_FOLDERS_EFFICIENCY_H
#define RANKFS_LAYOUT_FOLDERS_EFFICIENCY_H

#include "analysis/scope.h"
#include "layout/entry.h"

extern const struct entry efficiency_entries[];

#endif
