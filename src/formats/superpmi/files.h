/* The files that the workers of `superpmi -p` leave, and which worker wrote which. */
#ifndef RANKFS_FORMATS_SUPERPMI_FILES_H
#define RANKFS_FORMATS_SUPERPMI_FILES_H

#include "run/finder.h"
#include "run/run.h"

enum spmi_role {
    SPMI_STDOUT,
    SPMI_STDERR,
    SPMI_DETAILS,
    SPMI_DIFFS_INFO, /* a table, though it is named like a diff list */
    SPMI_BASE_METRICS,
    SPMI_DIFF_METRICS,
    SPMI_FAIL_LIST,
    SPMI_DIFF_LIST,
    SPMI_ROLES
};

/* The trait of a run in which some worker has such a file. */
#define SPMI_HAS(role) ((unsigned)TRAIT_OWN << (role))

/* Finds a run for each tag. */
int spmi_find(struct finder *finder, struct error *err);

struct spmi_worker {
    uint32_t number;
    const struct input *files[SPMI_ROLES]; /* borrowed from the run; NULL where it has none */
};

/* The workers that have a file, in numeric order. Release it with free(worker_list.items). */
struct spmi_worker_list {
    struct spmi_worker *items;
    size_t count;
};

int spmi_worker_list_build(struct spmi_worker_list *worker_list, const struct run *run,
                           struct error *err);

/* The path of one of its files, stdout if possible, to name it by. */
const char *spmi_worker_path(const struct spmi_worker *worker);

/* Appends the path that this file has, or would have. */
void spmi_path(const struct run *run, enum spmi_role role, uint32_t worker, struct buf *out);

#endif
