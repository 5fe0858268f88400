/* Learns how a run writes its lines, from the first lines of a few of its logs. */
#ifndef RANKFS_FORMATS_LOGS_LINES_SYNTAX_H
#define RANKFS_FORMATS_LOGS_LINES_SYNTAX_H

#include "formats/logs/stamps/stamp.h"

struct log_syntax {
    /* Its anchor is a date that a log names, or else the last possible one before the mtimes. */
    struct calendar calendar;
    bool dated; /* a log names one */
    /* A bit for each of a prefix's `labels` that only rises in a file: a step, and no rank. */
    unsigned counting_labels;
};

int syntax_learn(struct log_syntax *syntax, struct env *env, const struct run_input *const *inputs,
                 size_t count, struct error *err);

#endif
