/* The findings of slowness in words. Each call adds one; lack of memory sticks to the evidence. */
#ifndef RANKFS_ANALYSIS_CAUSES_WORDING_H
#define RANKFS_ANALYSIS_CAUSES_WORDING_H

#include "analysis/causes/blame.h"

/* A straggler or an imbalance. It takes over `blame->ranks`. */
void say_delay(struct causes *causes, const struct measured_run *run,
               const struct scenario *scenario, struct blame *blame);

void say_transfer(struct causes *causes, const struct measured_run *run, double lost);
void say_polling(struct causes *causes, const struct measured_run *run, double lost);
void say_unseen(struct causes *causes, const struct measured_run *run, double per_rank);
void say_tracer(struct causes *causes, const struct measured_run *run, double lost);
void say_unknown(struct causes *causes, const struct measured_run *run);
void say_in_doubt(struct causes *causes, const struct measured_run *run);
void say_none(struct causes *causes, const struct measured_run *run);

/* If a rank ends long after the others, adds that to the details of the first finding. */
void say_late_end(struct causes *causes, const struct measured_run *run);

#endif
