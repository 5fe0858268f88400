/* The critical path: the longest chain of useful work, by worker and by function. */
#ifndef RANKFS_ANALYSIS_WAITS_CRITICAL_PATH_H
#define RANKFS_ANALYSIS_WAITS_CRITICAL_PATH_H

#include "base/array.h"
#include "base/scratch.h"

/* A part of the path that stays on one worker. The manual calls it a leg. */
struct path_segment {
    int64_t start, end;
    uint64_t worker;
};

struct critical_function {
    uint32_t name;   /* in the trace's names, or STRTAB_NONE for time outside every call */
    uint32_t worker; /* the one that has most of that time */
    int64_t ns;      /* exclusive time on the critical path */
};

enum {
    MOST_DRAWN_SEGMENTS = 512
};

/* A zeroed one is empty. */
struct critical_path {
    uint64_t segment_count;
    ARRAY(struct path_segment) drawn; /* in order; of too many, the short ones are left out */
    ARRAY(struct critical_function) functions; /* largest first */
    int64_t *by_worker; /* the time on the path of each worker of the trace */
    size_t worker_count;

    /* Private: */
    struct scratch *segments;
};

/* Fills the empty `path` with the one that ends at `link` in a path log. Release it on failure too.
 */
int critical_path_find(struct critical_path *path, const struct scratch *path_log, uint64_t link,
                       size_t worker_count, struct error *err);

/* Reads segments `first` to `first + count - 1`, which must exist. Thread-safe. */
int critical_path_read(const struct critical_path *path, uint64_t first, size_t count,
                       struct path_segment *segments, struct error *err);

size_t critical_path_cost(const struct critical_path *path);
void critical_path_release(struct critical_path *path);

#endif
