/* efficiency/, for runs whose trace records calls into MPI and OpenMP. */
#ifndef RANKFS_TREE_EFFICIENCY_FOLDER_H
#define RANKFS_TREE_EFFICIENCY_FOLDER_H

#include "analysis/efficiency.h"
#include "tree/family.h"

/* For a family to splice in. The folder exists for runs with TRAIT_TRACE. */
extern const struct entry efficiency_entries[];

/* The pinned efficiency of a run that has TRAIT_TRACE, or NULL. */
const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err);

#endif
