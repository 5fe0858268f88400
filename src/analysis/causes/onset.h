/* In which steps of a run a cause is at work. */
#ifndef RANKFS_ANALYSIS_CAUSES_ONSET_H
#define RANKFS_ANALYSIS_CAUSES_ONSET_H

#include "analysis/causes/savings.h"

struct onset {
    int64_t step;  /* the first; NO_NUMBER if the run has no steps */
    size_t count;  /* how many there are */
    bool is_first; /* no earlier step was recorded */
    bool lasts;    /* it is at work in most steps from there on */
};

/* For what `ranks` do in the scenario's sites. */
int onset_find(struct onset *onset, const struct causes *causes, const struct measured_run *run,
               const struct scenario *scenario, const struct ranges *ranks, struct error *err);

#endif
