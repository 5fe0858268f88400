/*
 * How one log ends: with which error, if any, and with which words before that. An error that the
 * program's usual lines follow was survived. Of those that nothing follows, one tells the story:
 *
 *     ERROR could not fetch the shard          earlier
 *     RuntimeError: Connection closed by peer  decisive
 *     Aborted (core dumped)                    later
 */
#ifndef RANKFS_ANALYSIS_FAILURES_ENDING_H
#define RANKFS_ANALYSIS_FAILURES_ENDING_H

#include "analysis/failures/statements.h"

enum {
    RECENT_LINES = 6,
    MOST_DISTINCT_ERRORS = 1000 /* that are listed of one log, besides the decisive one */
};

/* What NCCL's watchdog said of the collective that timed out. Numbers may be NO_VALUE. */
struct watchdog {
    uint64_t group; /* a hash; 0 if unknown */
    const char *operation;
    int64_t sequence, elements;
    int64_t enqueued, completed;
};

struct log_ending {
    const struct log_worker *worker;
    struct incident error;    /* the decisive one */
    struct incident outlived; /* the last that looked fatal, though usual lines follow it */
    uint64_t closing;         /* the signature of a last line that follows `error`, or 0 */
    struct watchdog watchdog;
    const char *accused; /* the ranks that its error says it waited for, as in a phrase; or NULL */

    /* Of the lines that are no errors: */
    uint64_t line_count;
    const char *last_words;        /* NULL without any */
    int64_t last_time;             /* of the last one with a stamp, or NO_TIME */
    uint64_t recent[RECENT_LINES]; /* the last ones' signatures, the newest first; 0 for none */
    bool finished;                 /* one of those says that the program has done its work */
};

enum error_place {
    PLACE_EARLIER,
    PLACE_DECISIVE,
    PLACE_LATER
};

struct sighting {
    struct incident incident;
    enum error_place place;
};

/* All that one log tells. A zeroed one is empty. */
struct log_reading {
    struct log_ending ending;
    ARRAY(struct sighting) sightings; /* each distinct error once for each place */
    struct statements statements;
    struct arena arena; /* holds the texts of all three */
};

/* Reads all of the worker's log. Release `reading` even on failure. */
int log_read_ending(struct log_reading *reading, struct env *env, const struct log *log,
                    const struct log_worker *worker, struct error *err);
void log_reading_release(struct log_reading *reading);

#endif
