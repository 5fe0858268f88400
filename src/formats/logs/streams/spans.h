/*
 * Cuts a log into spans of whole lines, for the index (index/index.h), and sums up what the lines
 * tell of the file. Lines before the first stamp have the key NO_TIME.
 *
 * A stamp is wild if it leaps ahead and the next ones come back. It does not raise the key, and a
 * span ends before its keys reach a wild stamp that it holds. So a reader of one span knows wild
 * stamps without looking ahead: they lie beyond its last key.
 */
#ifndef RANKFS_FORMATS_LOGS_STREAMS_SPANS_H
#define RANKFS_FORMATS_LOGS_STREAMS_SPANS_H

#include "formats/logs/lines/syntax.h"
#include "index/index.h"

/* A longer line is broken into lines of this size. */
#define LONGEST_LOG_LINE ((size_t)16 << 20)

/* What a stream's summary has in its `own` part. Line numbers count from 1, and 0 is none. */
enum {
    SUMMARY_LINES,
    SUMMARY_FIRST_TIME,
    SUMMARY_FIRST_DATED,     /* the first time that was written with its year, or 0 */
    SUMMARY_FIRST_WILD,      /* a line number */
    SUMMARY_STEPS_BACK,      /* how many times are before an earlier line's */
    SUMMARY_FIRST_STEP_BACK, /* a line number */
    SUMMARY_FIRST_BROKEN,    /* the number of the first line that was too long */
    SUMMARY_RANK,            /* 1 + the N of the first [rankN]:, or 0 */
};

/*
 * A scanner's function, with a `struct log_syntax` for its argument. It leaves an unended last line
 * alone: once the file has grown, the index goes on from that line's start.
 */
void log_span_fill(const void *syntax, const struct scan_window *window, struct scan *scan,
                   struct span *span);

/* Makes the empty `span` of such a last line. */
void log_span_of_tail(const void *syntax, struct str line, struct scan *scan, struct span *span);

/* Has those two. It borrows its name, and the syntax. */
struct scanner log_scanner(const char *name, const struct log_syntax *syntax);

#endif
