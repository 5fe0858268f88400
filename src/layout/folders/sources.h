/* The files of a run whose format has `sources`, for its layout to splice in. */
#ifndef RANKFS_LAYOUT_FOLDERS_SOURCES_H
#define RANKFS_LAYOUT_FOLDERS_SOURCES_H

#include "layout/entry.h"

extern const struct entry source_entries[];           /* src/ */
extern const struct entry source_table_entries[];     /* sources.tsv, for profile/ */
extern const struct entry annotated_source_entries[]; /* src/, for profile/METRIC/ */

/* Appends the problems of the search for sources. */
int source_problems(const struct scope *scope, struct problems *out, struct error *err);

#endif
