/* What the first events of some traces say about how they belong together. For the finder. */
#ifndef RANKFS_FORMATS_CHROME_HEADS_H
#define RANKFS_FORMATS_CHROME_HEADS_H

#include "run/finder.h"

struct trace_file {
    const char *path;
    bool has_siblings, is_copy;
};

/* Finds the files that hold the events of the others, as a profiler's own merge leaves them. */
int mark_merged_copies(const struct finder *finder, struct trace_file *files, size_t count,
                       struct error *err);

/* Whether two traces are of one job, by the ranks that they state: an enum overlap, or an error. */
int traces_overlap(const struct finder *finder, const char *a, const char *b, struct error *err);

#endif
