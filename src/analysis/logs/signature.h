/*
 * Which lines of different ranks count as the same: those with the same signature. That is a hash
 * of the program's output without times, hosts, pids, addresses and the worker's own rank. Every
 * other number counts: where in doubt, lines differ.
 *
 *     09:15:02 node1 rank 3 waits for rank 5    is hashed as    @ # rank # waits for rank 5
 */
#ifndef RANKFS_ANALYSIS_LOGS_SIGNATURE_H
#define RANKFS_ANALYSIS_LOGS_SIGNATURE_H

#include "model/log.h"

/* "took 0.52 s": a slow rank is worth seeing, but not how long each waited for a timeout. */
enum durations {
    EXACT_DURATIONS,
    ANY_DURATIONS,
    ANY_MEASUREMENTS /* any number with a fraction: ranks at the same step differ in their loss */
};

/* Of a record parsed with LOG_MESSAGE. The caller checks `scratch`. */
uint64_t log_signature(const struct log *log, const struct log_worker *worker,
                       const struct log_record *record, enum durations durations,
                       struct buf *scratch);

enum {
    MOST_PLAIN_NUMBERS = 24
};

/* The numbers of a line that were hashed as they are, and whose values decided nothing. */
struct plain_numbers {
    bool masks_stamp; /* the record's stamp was left out whole, so its digits decided nothing */
    size_t count;
    struct plain_number {
        size_t from, to, size; /* it was copied from the output to the scratch buffer */
    } items[MOST_PLAIN_NUMBERS];
};

/* With EXACT_DURATIONS. It leaves in `scratch` what it has hashed. For signature_cache.h. */
uint64_t log_signature_with_numbers(const struct log *log, const struct log_worker *worker,
                                    const struct log_record *record, struct buf *scratch,
                                    struct plain_numbers *numbers);

#endif
