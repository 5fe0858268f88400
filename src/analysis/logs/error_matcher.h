/*
 * Tells which lines of a log belong to an error: the line that reports one, and then its reason, a
 * traceback, a stack's frames or chained exceptions.
 *
 * An error does not say where it ends. So the matcher remembers how the last ordinary lines began,
 * and a line that begins in the same way shows that the program is back at work:
 *
 *     advancing step 2
 *     --> FATAL ERROR:                 begins
 *     patch outlet has no faces        continues: the heading has no reason
 *     advancing step 3                 none
 */
#ifndef RANKFS_ANALYSIS_LOGS_ERROR_MATCHER_H
#define RANKFS_ANALYSIS_LOGS_ERROR_MATCHER_H

#include "model/log.h"

enum error_part {
    ERROR_NONE,
    ERROR_BLANK, /* inside the error only if that goes on */
    ERROR_BEGINS,
    ERROR_CONTINUES
};

/* What a line of an error is. */
enum error_line {
    LINE_TEXT,
    LINE_REASON,    /* what a heading or a banner announced */
    LINE_DETAIL,    /* a frame, a rule or the like */
    LINE_TRACEBACK, /* the first of Python's */
    LINE_SOURCE,    /* a frame in that, or a line of the program's source */
    LINE_EXCEPTION, /* the one that ends it */
    LINE_CHAIN      /* says that the next traceback follows from it */
};

enum {
    REMEMBERED_SHAPES = 16
};

/* Zero at first. Plain data, so a checkpoint can keep it. */
struct error_matcher {
    /* Of the last line: */
    enum error_line line; /* if it is part of an error */
    bool familiar;        /* it begins as a recent line did that was no error */
    size_t margin; /* in a traceback: how much of its message is a prefix that all lines have */

    /* Of the error: */
    bool uncaught; /* its last traceback starts where the program does */

    /* Private: */
    bool open;         /* an error has begun, and may go on */
    bool stamped;      /* its first line was */
    bool fatal;        /* the process is ending, so what else it writes belongs here */
    bool in_traceback; /* Python's, whose last line names the exception */
    bool at_top;       /* of that: the first frame is to come */
    bool in_signal;    /* Open MPI's report of a signal */
    bool in_banner;    /* it ends with a rule */
    bool lacks_reason;
    bool after_rule;
    bool after_stamp; /* the file has had a stamped line */
    unsigned loose;   /* how many more lines may belong to it without a sign of that */
    int64_t time;
    size_t prefix_size; /* of what stands in front of the traceback's first line */
    uint64_t prefix_hash;
    uint32_t shapes[REMEMBERED_SHAPES], next_shape;
};

/* Takes the file's next record, parsed with LOG_LEVEL. */
enum error_part error_match(struct error_matcher *matcher, const struct log_record *record);

#endif
