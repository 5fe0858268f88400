/* The README.txt files, which let the tree explain itself. */
#ifndef RANKFS_LAYOUT_README_H
#define RANKFS_LAYOUT_README_H

#include "layout/entry.h"

#define README_RUNS_BELOW "\nRuns in the folders below:\n\n"

/*
 * In merged/: what was found, what was not read, and if need be what rankfs looks for. `below` is
 * what it says of the folders below, which starts with README_RUNS_BELOW if they hold any; or NULL.
 */
void readme_of_directory(const struct finder *finder, const char *below, struct buf *out);

/* The part of that which lists files that are not read; nothing if there are none. */
void readme_of_unread(const char *heading, const struct problems *unread, struct buf *out);

/* In a run's folder: each file in a line, and the selectors. */
render_function readme_of_run;

#endif
