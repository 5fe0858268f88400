/* Learns how a run writes its lines, from the first and last lines of a few of its logs. */
#ifndef RANKFS_FORMATS_LOGS_LINES_SYNTAX_H
#define RANKFS_FORMATS_LOGS_LINES_SYNTAX_H

#include "base/stamp/style.h"
#include "formats/logs/lines/prefix.h"

struct log_syntax {
    struct stamp_rules stamps;
    /* Its anchor is a date that a log names, or else the last possible one before the mtimes. */
    struct calendar calendar;
    bool dated;        /* no anchor is needed, or a log names one */
    bool well_stamped; /* a good part of the sample's lines have a stamp */
    /* A bit for each of a prefix's `labels` that only rises in a file: a step, and no rank. */
    unsigned counting_labels;

    /* For notes: */
    struct stamp_doubts doubts;
    bool format_unused; /* the user's format fits no line of the sample */
};

int syntax_learn(struct log_syntax *syntax, struct env *env, const struct run_input *const *inputs,
                 size_t count, struct error *err);

static inline bool syntax_counts_from_start(const struct log_syntax *syntax)
{
    return syntax->stamps.place.kinds == 1U << STAMP_ELAPSED;
}

/* Covers all that the lines' times depend on. */
uint64_t syntax_hash(const struct log_syntax *syntax);

#endif
