/* What the first lines of a few logs tell about all logs of a run. */
#ifndef RANKFS_FORMATS_LOGS_HEADS_H
#define RANKFS_FORMATS_LOGS_HEADS_H

#include "formats/logs/stamp.h"
#include "run/run.h"

struct habits {
    /* Its anchor is a date that a log names, or else the last possible one before the mtimes. */
    struct calendar calendar;
    bool dated; /* a log names one */
    /* A bit for each of a line's `labels` that only rises in a file: a step, and no rank. */
    unsigned counting_labels;
};

int heads_survey(struct habits *habits, struct env *env, const struct run_input *const *inputs,
                 size_t count, struct error *err);

#endif
