/*
 * Sums up one error of a log, from its lines: what kind it is, and one line that says it.
 *
 *     if (incident_is_parted(&draft, matcher, record))    for each line of an error
 *         incident_finish(&draft), and use it;
 *     incident_add_line(&draft, matcher, record);
 */
#ifndef RANKFS_ANALYSIS_FAILURES_INCIDENT_H
#define RANKFS_ANALYSIS_FAILURES_INCIDENT_H

#include "analysis/logs/error_matcher.h"
#include "model/phrases/phrase.h"

/* The innermost frame of a traceback that is the program's own. `line` is 0 without one. */
struct code_place {
    char function[64], file[48];
    uint64_t line;
    char call[32]; /* the function of torch.distributed that it called, if any */
};

/* A zeroed one is none. */
struct incident {
    enum phrase_kind kind; /* of an error */
    bool fatal;            /* no process survives it */
    bool goes_on;          /* it says that the program works on */
    bool traceback;
    bool hooked;  /* PyTorch printed it, as it does only for an exception that nothing caught */
    bool stamped; /* if not, `time` is that of an earlier line */
    int64_t time; /* NO_TIME in a log without times */
    uint64_t signature; /* the same for errors that differ only in numbers */
    const char *text;
    struct code_place place;
};

/* The rank failed because of another one. */
static inline bool incident_is_consequence(const struct incident *incident)
{
    return incident->kind >= PHRASE_PEER_LOST && incident->kind <= PHRASE_MISMATCH;
}

static inline bool incident_is_own(const struct incident *incident)
{
    return incident->kind >= PHRASE_ABORT && incident->kind <= PHRASE_FAULT;
}

/* A zeroed one is empty. */
struct incident_draft {
    struct incident incident;
    struct buf text;
    enum phrase_kind text_kind; /* of the line that `text` is from */
    enum error_line last;
    unsigned reasons;
    bool has_exception;
    bool wraps; /* that exception only announces the traceback of the real one */
};

/* True if this line, which continues an error, tells of another one than the lines so far. */
bool incident_is_parted(const struct incident_draft *draft, const struct error_matcher *matcher,
                        const struct log_record *record);

void incident_add_line(struct incident_draft *draft, const struct error_matcher *matcher,
                       const struct log_record *record);

/* Empties the draft. The text lies in it until its next line; the caller checks `text`. */
struct incident incident_finish(struct incident_draft *draft);

/* The incident that is just this one line, which has no prefix. Its text is as above. */
struct incident incident_of_line(struct incident_draft *draft, struct str line);

/* A record's message; of a JSON line, that key's value as it is written. */
struct str words_of(const struct log_record *record);

/* Appends a line's message for a sentence: without its logger's fields, and cut short. */
void quote_message(struct buf *out, struct str message);

#endif
