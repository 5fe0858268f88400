/* The forward sweep: from synchronisation points to the delays that explain their waits. */
#ifndef RANKFS_ANALYSIS_CAUSES_DELAYS_H
#define RANKFS_ANALYSIS_CAUSES_DELAYS_H

#include "analysis/causes/causes.h"

/* Reads the points of `run->syncs`, and fills the sites and the delay log of `causes`. */
int delays_find(struct causes *causes, const struct measured_run *run, struct error *err);

#endif
