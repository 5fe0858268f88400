/* The README.txt files, which let the tree explain itself. */
#ifndef RANKFS_LAYOUT_README_H
#define RANKFS_LAYOUT_README_H

#include "layout/entry.h"

/* In merged/: what was found, or else what rankfs looks for. */
void readme_of_directory(const struct finder *finder, struct buf *out);

/* In a run's folder: each file in a line, and the selectors. */
render_function readme_of_run;

#endif
