/* One recording: the logs of all its workers, matched with each other. */
#ifndef RANKFS_FORMATS_CILK_RECORDING_H
#define RANKFS_FORMATS_CILK_RECORDING_H

#include "formats/cilk/log.h"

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

    /* All records by pedigree, then worker, then line. */
    struct cilk_record **order;
    size_t record_count;
    size_t repeated; /* how many pedigrees were stolen more than once */
    size_t strays;   /* how many Orphaned records have no Steal */

    struct problems problems[CILK_EFFECTS];
};

/* Pinned, or NULL. */
const struct cilk_recording *cilk_recording_get(const struct scope *scope, struct error *err);

/* Counting by worker, then by line. */
const struct cilk_record *cilk_record_at(const struct cilk_recording *recording, size_t index);

/* Appends the problems of every effect. */
void cilk_problems(const struct cilk_recording *recording, struct problems *out);

/* The steps that build a recording, in their order: */

/* Reads the logs, and decides how many workers and files there were. */
int cilk_load_logs(struct cilk_recording *recording, const struct scope *scope, struct error *err);
/* Fills `order`. */
int cilk_sort(struct cilk_recording *recording, struct error *err);
/* Finds each Steal's Orphaned. */
int cilk_match(struct cilk_recording *recording, struct error *err);

#endif
