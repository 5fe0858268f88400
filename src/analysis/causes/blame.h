/* Who and what is behind the waiting of one scenario. */
#ifndef RANKFS_ANALYSIS_CAUSES_BLAME_H
#define RANKFS_ANALYSIS_CAUSES_BLAME_H

#include "analysis/causes/savings.h"

struct blame {
    bool is_straggler;
    struct ranges ranks;       /* at fault */
    struct ranges also_slow;   /* as slow as a straggler, but too many to be stragglers */
    double waiting, passed_on; /* caused by those ranks, and the long-term part of that */
    double excess;             /* the mean of theirs */
    uint32_t site;             /* the one that costs most */
    uint32_t function;         /* to be named, or STRTAB_NONE */
};

/* Fills the zeroed `blame`. False if memory is out; release it either way. */
bool blame_find(struct blame *blame, const struct causes *causes, const struct measured_run *run,
                const struct scenario *scenario);
void blame_release(struct blame *blame);

#endif
