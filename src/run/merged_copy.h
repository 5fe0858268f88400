/* Tells a file that holds all workers' lines over again from the file of one more worker. */
#ifndef RANKFS_RUN_MERGED_COPY_H
#define RANKFS_RUN_MERGED_COPY_H

#include "run/finder.h"

/*
 * 1 if the unnumbered file holds the lines of the others; else 0 or an error. Ranks may write the
 * same lines, so it must also be as large as they are together. Of a long file, only the start is
 * searched, and there the lines of one rank are enough.
 */
int is_merged_copy(const struct finder *finder, const struct sibling_set *set, struct error *err);

#endif
