/*
 * How each rank's log ends: who is missing or silent, who stopped first, and which ranks end alike.
 * Only the last spans of each file are read.
 *
 * A rank's last words are its last stamped line and what follows it, or the end of that. In a file
 * without stamps they are the last line.
 */
#ifndef RANKFS_ANALYSIS_LOGS_LAST_WORDS_H
#define RANKFS_ANALYSIS_LOGS_LAST_WORDS_H

#include "model/log.h"

/* Ranks whose last words have the same signature, with any durations. */
struct last_words_group {
    struct ranges ranks;
    size_t rank_count;
    /* When the first of them stopped, and the last; NO_TIME for a rank without times. */
    int64_t first_time, last_time;
    struct buf lines; /* the text of the first, each line with a line end */
};

/* A zeroed one is empty. */
struct last_words {
    struct ranges missing;    /* have no file */
    struct ranges unreadable; /* have one that cannot be read */
    struct ranges silent;     /* have no line */
    bool timed;               /* some rank's last words have a time */
    /*
     * The ranks that stopped clearly before the others, if any: from `stop_time` on, and `pause`
     * nanoseconds before the next.
     */
    struct ranges stopped_first;
    int64_t stop_time;
    uint64_t pause;
    ARRAY(struct last_words_group) groups; /* the earliest first; on equal times, the smallest */
};

/* Fills the empty `result` for the selected ranks and times. Release it even on failure. */
int last_words_find(struct last_words *result, const struct scope *scope, const struct log *log,
                    struct error *err);
void last_words_release(struct last_words *result);

#endif
