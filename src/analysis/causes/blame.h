/* Who and what is behind the waiting of one scenario. */
#ifndef RANKFS_ANALYSIS_CAUSES_BLAME_H
#define RANKFS_ANALYSIS_CAUSES_BLAME_H

#include "analysis/causes/onset.h"

struct blame {
    bool is_straggler;
    bool takes_turns;          /* it would be one, but the others do the same work later */
    struct ranges ranks;       /* at fault */
    struct ranges also_slow;   /* at least half as far behind as a straggler, but too many */
    uint32_t first_rank;       /* the one that causes the most waiting, */
    double first_share;        /* and its part of that; 0 if others are as slow */
    double waiting, passed_on; /* caused by those ranks, and the long-term part of that */
    double excess;             /* the mean of theirs */
    uint32_t site;             /* the one that costs most */
    bool is_spread;            /* that one has less than most of the waiting */
    uint32_t function;         /* to be named, or STRTAB_NONE */
    uint32_t caller;           /* of that, if it has several and this one has most of the waiting */
    struct onset onset;
};

/* Fills the zeroed `blame`. Release it on failure too. */
int blame_find(struct blame *blame, const struct causes *causes, const struct measured_run *run,
               const struct scenario *scenario, struct error *err);
void blame_release(struct blame *blame);

#endif
