/* steps/ and gpu/, for a run with TRAIT_STEPS. */
#ifndef RANKFS_LAYOUT_FOLDERS_STEPS_H
#define RANKFS_LAYOUT_FOLDERS_STEPS_H

#include "layout/entry.h"

extern const struct entry steps_entries[];

#endif
