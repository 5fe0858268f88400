/* What a launcher's output states: who ended how, whom it signalled, and why the job was ended. */
#ifndef RANKFS_ANALYSIS_FAILURES_STATEMENTS_H
#define RANKFS_ANALYSIS_FAILURES_STATEMENTS_H

#include "analysis/failures/incident.h"
#include "base/map.h"

struct statement {
    /*
     * PHRASE_EXIT: these ranks ended. PHRASE_ABORT: they had the job aborted. Any other kind is
     * about the whole job.
     */
    enum phrase_kind kind;
    unsigned traits;
    uint32_t first, last;
    bool local;     /* the number counts only within a node */
    bool sent;      /* the launcher had told them to end */
    int64_t status; /* as in a phrase */
    int64_t pid, time;
    const char *text;
    const struct incident *error; /* the one that it quotes for them, or NULL */
};

struct statements {
    struct statement *items;
    size_t count, capacity;
};

/* Set the first four, and zero the rest. */
struct statement_reader {
    const struct log *log;
    const struct log_worker *worker;
    struct statements *out;
    struct arena *arena; /* for the texts */
    bool failed;         /* memory ran out; sticky */

    /* Private: */
    struct statement subject; /* awaits its status, if it has a kind */
    struct map signalled;     /* pids */
    bool stopping, in_entry;
    bool agent_stamped; /* so its unstamped lines are of the same moment */
    struct incident_draft draft;
};

/* Takes the next line, parsed with LOG_LEVEL. Slurm also writes into its tasks' logs. */
void statements_read(struct statement_reader *reader, const struct log_record *record);
void statement_reader_release(struct statement_reader *reader);

#endif
