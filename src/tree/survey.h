/*
 * What a directory holds right now: its names, and the runs among them. Cluster filesystems send
 * no change events, so a survey is simply taken again once it is a moment old. A memo value.
 */
#ifndef RANKFS_TREE_SURVEY_H
#define RANKFS_TREE_SURVEY_H

#include "tree/family.h"
#include "tree/tree.h"

struct survey {
    int64_t expires;
    struct finder finder;      /* its runs are in the order of their folders */
    struct audience audience;  /* who may list it; set only if it has a merged/ */
    char merged[NAME_MAX + 1]; /* the name of its merged/; empty if it has none */
};

const struct survey *survey_get(struct rankfs *fs, const char *directory, struct error *err);

/* The same, but never older than the directory's last change. */
const struct survey *survey_get_exact(struct rankfs *fs, const char *directory, struct error *err);

const struct found *survey_find(const struct survey *survey, const char *folder);

/* The pinned run that `found` is at present. */
const struct run *survey_run(struct rankfs *fs, const struct survey *survey,
                             const struct found *found, struct error *err);

/* Makes the next request look at this run's inputs again. */
void survey_expire(struct rankfs *fs, const struct run *run);

/*
 * Calls `each` for `top` and the directories down to `levels` below it, nearest first, passing
 * over those that cannot be read. It stops after `most` of them, and returns as rankfs_runs does.
 */
int survey_walk(struct rankfs *fs, const char *top, unsigned levels, size_t most,
                int (*each)(void *arg, const struct survey *survey, struct error *err), void *arg,
                struct error *err);

#endif
