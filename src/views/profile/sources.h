/* A run's source files: which were found, and what each of their lines cost. */
#ifndef RANKFS_VIEWS_PROFILE_SOURCES_H
#define RANKFS_VIEWS_PROFILE_SOURCES_H

#include "model/profile/profile.h"
#include "model/table.h"
#include "symbols/sources.h"

/* src/lost.txt and profile/sources.tsv */
void view_lost_sources(const struct sources *sources, struct buf *out);
void view_sources_table(const struct sources *sources, struct table *out);

/* The source that is shown at this path in src/, with each line's cost in the margin. */
int view_annotated_source(const struct sources *sources, const char *path,
                          const struct profile *profile, const struct metric *metric,
                          struct files *files, struct buf *out, struct error *err);

#endif
