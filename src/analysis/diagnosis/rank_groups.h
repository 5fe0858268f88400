/* The ranks of a conclusion's job, grouped by how and where they stopped. */
#ifndef RANKFS_ANALYSIS_DIAGNOSIS_RANK_GROUPS_H
#define RANKFS_ANALYSIS_DIAGNOSIS_RANK_GROUPS_H

#include "analysis/diagnosis/diagnosis.h"

struct rank_group {
    struct ranges ranks;
    bool at_fault;
    enum fate fate;
    const char *place; /* borrowed; may be NULL */
};

/* Those at fault come first. A zeroed one is empty. */
struct rank_groups {
    struct rank_group *items;
    size_t count, capacity;
    uint32_t highest_rank;
};

/* Release the groups even on failure. */
int rank_groups_find(struct rank_groups *groups, const struct diagnosis *diagnosis,
                     const struct conclusion *conclusion, struct error *err);
void rank_groups_release(struct rank_groups *groups);

#endif
