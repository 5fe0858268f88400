/* scaling.txt, .tsv and .svg: of a series of OTF-CPT's reports, or of a run's parts. */
#ifndef RANKFS_LAYOUT_FOLDERS_SCALING_H
#define RANKFS_LAYOUT_FOLDERS_SCALING_H

#include "layout/entry.h"

/* For a layout to splice in. */
extern const struct entry scaling_entries[];

/* Appends the problems of the reports that are the run or among its parts. */
int scaling_problems(const struct scope *scope, struct problems *out, struct error *err);

#endif
