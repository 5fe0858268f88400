/*
 * What well-known messages mean: those of runtimes, communication libraries and launchers. All that
 * rankfs knows of their wording is the one table in table.c.
 *
 *     for (struct phrase phrase; phrase_next(&text, &phrase);)
 *         ...
 */
#ifndef RANKFS_MODEL_PHRASES_PHRASE_H
#define RANKFS_MODEL_PHRASES_PHRASE_H

#include "base/str.h"

enum phrase_kind {
    PHRASE_NONE,

    /* Of an error. If it has several, the one that is furthest down tells what it is. */
    PHRASE_ABORT,     /* the process ends, for a reason that is given elsewhere or nowhere */
    PHRASE_ERROR,     /* an error of the rank's own */
    PHRASE_BROKEN,    /* a connection or a wait failed, but not surely one between ranks */
    PHRASE_FAULT,     /* an error that is surely the rank's own */
    PHRASE_NOTIFIED,  /* it has heard that another rank timed out */
    PHRASE_STOPPED,   /* it was told to end */
    PHRASE_PEER_LOST, /* another rank has gone */
    PHRASE_TIMEOUT,   /* another rank did not come */
    PHRASE_MISMATCH,  /* another rank made a call that does not fit */
    PHRASE_REPORT,    /* the launcher's own error, which only says that ranks failed */

    /* Of a launcher: */
    PHRASE_EXIT,          /* how these ranks ended */
    PHRASE_SUBJECT,       /* the rank that the next PHRASE_STATUS is about */
    PHRASE_STATUS,        /* an exit code or a signal */
    PHRASE_SIGNALLED,     /* it sends a signal to this pid */
    PHRASE_STOPPING,      /* it ends all ranks that are left */
    PHRASE_REPEATED,      /* it leaves out the same error of other ranks */
    PHRASE_OUT_OF_MEMORY, /* the kernel killed a process of the job */
    PHRASE_TIME_LIMIT,
    PHRASE_CANCELLED,

    /* Of any line: */
    PHRASE_VALUES,  /* it only has values or traits */
    PHRASE_PEERS,   /* it speaks of other ranks, so what is broken is communication with those */
    PHRASE_WARNING, /* it is no sign that the program goes on working */
    PHRASE_CHATTER  /* nor is it the program's */
};

enum phrase_trait {
    PHRASE_ALARMS = 1 << 0,  /* its line is an error, unless that states a milder level */
    PHRASE_FATAL = 1 << 1,   /* the process does not survive it */
    PHRASE_HEADING = 1 << 2, /* the reason is on the next line */
    PHRASE_AGENT = 1 << 3,   /* of a launcher that runs on each node, as a task of another one */
    PHRASE_OUTER = 1 << 4,   /* of a launcher that also says so of the tasks that it has stopped */
    PHRASE_OF_JOB = 1 << 5,  /* it ends all ranks, so it shows that its file is a job's output */
    PHRASE_WAITED = 1 << 6,  /* of PHRASE_BROKEN: it is a timeout */
    PHRASE_GOES_ON = 1 << 7  /* the program means to work on after this error */
};

#define NO_VALUE INT64_MIN

/* A message that was found. What it does not state is empty or NO_VALUE. */
struct phrase {
    enum phrase_kind kind;
    unsigned traits;
    const char *start; /* in the text */

    struct str ranks; /* like "3", "0-2,5" or "1, 2" */
    struct str time;
    int64_t local_rank, pid;
    int64_t status;              /* an exit code, or a signal's number with a minus */
    struct str group, operation; /* of a collective */
    int64_t sequence, elements;
    int64_t enqueued, completed; /* the numbers of the rank's last collectives */
};

/* Finds the first message in `text`, and consumes all up to its end. Thread-safe. */
bool phrase_next(struct str *text, struct phrase *phrase);

/* Consumes the next item of a phrase's `ranks`. */
bool phrase_take_ranks(struct str *ranks, uint32_t *first, uint32_t *last);

static inline bool phrase_is_of_error(enum phrase_kind kind)
{
    return kind >= PHRASE_ABORT && kind <= PHRASE_REPORT;
}

static inline bool phrase_is_of_launcher(enum phrase_kind kind)
{
    return kind >= PHRASE_REPORT && kind <= PHRASE_CANCELLED;
}

/* Like "SIGKILL"; NULL for a signal that does not end processes every day. */
const char *signal_name(int64_t number);

#endif
