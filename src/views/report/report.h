/* report/index.html: one page for a run, whose size is bounded however large the run is. */
#ifndef RANKFS_VIEWS_REPORT_REPORT_H
#define RANKFS_VIEWS_REPORT_REPORT_H

#include "analysis/efficiency/efficiency.h"
#include "analysis/gpu/usage.h"
#include "analysis/steps/steps.h"
#include "analysis/trace/overview.h"
#include "model/profile/profile.h"

/* All is borrowed. */
struct report {
    const char *tool; /* "TAU" */
    const struct scope *scope;
    const struct problems *problems;
    const struct profile *profile;
    const struct overview *overview;     /* NULL without a trace */
    const struct efficiency *efficiency; /* NULL without a trace that can tell */
    const struct step_costs *steps;      /* both NULL without TRAIT_STEPS */
    const struct gpu_usage *gpus;
};

int report_render(const struct report *report, struct buf *out, struct error *err);

#endif
