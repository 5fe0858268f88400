/* One recording: the logs of all its workers, matched with each other. */
#ifndef RANKFS_FORMATS_CILK_RECORDING_H
#define RANKFS_FORMATS_CILK_RECORDING_H

#include "formats/cilk/log.h"
#include "run/run.h"

enum cilk_order {
    CILK_BY_PEDIGREE, /* and then by worker and line */
    CILK_BY_WORKER,   /* and then by line */
    CILK_ORDERS
};

struct cilk_counts {
    size_t records[CILK_HEADER]; /* by type */
    size_t unmatched;            /* Orphaned records that replay skips */
    size_t times_victim;
    size_t elsewhere, missing; /* Steals whose Orphaned is not at the victim, or nowhere */
};

struct cilk_recording {
    const struct run *run;
    uint32_t workers;        /* P, by the header unless the files refute it; 0 if unknown */
    struct cilk_line header; /* what replay/ opens with, if has_header */
    bool has_header;

    struct cilk_log *logs;      /* by worker: all the files that the runtime would open */
    struct cilk_counts *counts; /* by worker */
    uint32_t log_count;
    struct cilk_counts total;

    /* The records, for a cilk_cursor: in the logs and `by_pedigree`, or else in `stored`. */
    struct cilk_record **by_pedigree;
    struct cilk_store stored[CILK_ORDERS];
    size_t record_count;
    size_t repeated; /* how many pedigrees were stolen more than once */
    size_t strays;   /* how many Orphaned records have no Steal */

    struct problems problems[CILK_EFFECTS];
};

/* Pinned, or NULL. */
const struct cilk_recording *cilk_recording_get(const struct scope *scope, struct error *err);

/*
 * Reads the records in one order, wherever they are. It is fastest when it goes on in that order.
 * Set the first two, and zero the rest. Failure is sticky, as in a cilk_reader.
 */
struct cilk_cursor {
    const struct cilk_recording *recording;
    enum cilk_order order;
    struct cilk_reader reader;
    const struct cilk_log *log; /* that of the last record */
};

/* `index` is below record_count. The result is valid until the next call. */
const struct cilk_record *cilk_record_at(struct cilk_cursor *cursor, size_t index);

static inline int cilk_cursor_close(struct cilk_cursor *cursor, struct error *err)
{
    return cilk_reader_close(&cursor->reader, err);
}

/* Appends the problems of every effect. */
void cilk_problems(const struct cilk_recording *recording, struct problems *out);

/* The steps that build a recording, in their order: */

/* Reads the logs, and decides how many workers and files there were. */
int cilk_load_logs(struct cilk_recording *recording, struct cilk_spill *spill, struct error *err);
/* Puts the records in both orders, and finds each Steal's Orphaned. */
int cilk_order_records(struct cilk_recording *recording, struct cilk_spill *spill,
                       struct error *err);

#endif
