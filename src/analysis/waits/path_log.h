/*
 * The candidates for the critical path, kept on disk while the walk runs.
 *
 * The log is a scratch file of links. A link is some work of one worker, and points to the link
 * before it on its path, so the paths form a tree and memory holds only the end of each. When the
 * longest is known, critical_path_find follows it in one backward sweep over the file.
 */
#ifndef RANKFS_ANALYSIS_WAITS_PATH_LOG_H
#define RANKFS_ANALYSIS_WAITS_PATH_LOG_H

#include "base/array.h"
#include "base/scratch.h"

/* The longest paths that end at some point of a thread, in nanoseconds. */
struct path_lengths {
    int64_t path;    /* of useful time, along all dependencies */
    int64_t process; /* of useful time, along those within the rank */
    int64_t outside; /* of time outside the OpenMP runtime, along all dependencies */
    uint64_t link;   /* where `path` ends in the log; 0 if it is empty */
};

/* Takes each path of `other` that is longer. */
static inline void path_lengths_raise(struct path_lengths *lengths,
                                      const struct path_lengths *other)
{
    if (other->path > lengths->path) {
        lengths->path = other->path;
        lengths->link = other->link;
    }
    lengths->process = MAX(lengths->process, other->process);
    lengths->outside = MAX(lengths->outside, other->outside);
}

enum {
    MOST_PENDING_NAMES = 12
};

/* A thread's work since its last link, by function. A zeroed one is empty. */
struct pending_work {
    int64_t start, end;
    unsigned count;
    uint32_t names[MOST_PENDING_NAMES]; /* the innermost calls, or STRTAB_NONE */
    int64_t ns[MOST_PENDING_NAMES];
};

/* False, with nothing changed, if there is no room for another name. */
static inline bool pending_work_add(struct pending_work *pending, uint32_t name, int64_t start,
                                    int64_t end)
{
    unsigned at = 0;
    while (at < pending->count && pending->names[at] != name)
        at++;
    if (at == MOST_PENDING_NAMES)
        return false;
    if (at == pending->count) {
        if (pending->count++ == 0)
            pending->start = start;
        pending->names[at] = name;
        pending->ns[at] = 0;
    }
    pending->ns[at] += end - start;
    pending->end = end;
    return true;
}

/* Moves `pending`, which must not be empty, into a link behind `*link`, and sets `*link` to it. */
int path_log_append(struct scratch *path_log, uint64_t *link, size_t worker,
                    struct pending_work *pending, struct error *err);

#endif
