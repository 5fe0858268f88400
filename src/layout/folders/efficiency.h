/* efficiency/, for runs whose trace records calls into MPI and OpenMP. */
#ifndef RANKFS_LAYOUT_FOLDERS_EFFICIENCY_H
#define RANKFS_LAYOUT_FOLDERS_EFFICIENCY_H

#include "analysis/efficiency/efficiency.h"
#include "layout/run_type.h"

/* For a run type to splice in. The folder exists for runs with TRAIT_TRACE. */
extern const struct entry efficiency_entries[];

/* The pinned efficiency of a run that has TRAIT_TRACE, or NULL. */
const struct efficiency *scope_efficiency(const struct scope *scope, struct error *err);

#endif
