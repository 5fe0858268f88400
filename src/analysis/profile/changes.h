/* What changed from the base of a comparison: the functions, and the cause of waiting. */
#ifndef RANKFS_ANALYSIS_PROFILE_CHANGES_H
#define RANKFS_ANALYSIS_PROFILE_CHANGES_H

#include "analysis/profile/comparison.h"
#include "model/finding.h"

enum {
    MOST_CHANGES = 10
};

/* A function in the run where it is farthest from the base. */
struct change {
    const struct function_spec *function;
    size_t column;
    double before, after;
    bool outdone; /* for main_change: the start or the end of the job changed even more */
};

/* The first column that is compared with the metric's base; or the number of columns. */
size_t first_compared(const struct comparison *comparison, const struct compared_metric *metric);

/* Fills `top` with the largest first, and returns how many there are. Its last item is scratch. */
size_t changes_find(const struct comparison *comparison, const struct compared_metric *metric,
                    struct change top[static MOST_CHANGES + 1]);

/*
 * The largest change in seconds, or else in the first metric that compares the base with another
 * run. It passes over calls like MPI_Init, whose times say nothing of the program.
 * Returns that metric, or NULL if there is none. If nothing changed, `function` is NULL.
 */
const struct compared_metric *main_change(const struct comparison *comparison, struct change *out);

/* What a run's evidence says of waiting: a finding of slowness, or FINDING_NONE; else NULL. */
const struct finding *cause_of_waiting(const struct evidence *evidence);

/* For two findings of slowness, perhaps from different tools. */
bool is_same_cause(const struct finding *a, const struct finding *b);

#endif
