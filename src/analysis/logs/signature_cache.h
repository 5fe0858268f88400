/*
 * Signatures of one worker's lines, for a pass over all of them. Most lines repeat an earlier one
 * but for the digits of their stamp and of some plain numbers:
 *
 *     09:15:02 rank 3: step 120 loss 0.52
 *     ^^ ^^ ^^              ^^^      ^ ^^      may differ
 *
 * Such a line is not taken apart again. Its numbers are put into what was hashed for the other.
 */
#ifndef RANKFS_ANALYSIS_LOGS_SIGNATURE_CACHE_H
#define RANKFS_ANALYSIS_LOGS_SIGNATURE_CACHE_H

#include "analysis/logs/signature.h"

enum {
    REMEMBERED_LINES = 16
};

/* Set the first two, and zero the rest. Not thread-safe. */
struct signature_cache {
    const struct log *log;
    const struct log_worker *worker;
    bool failed; /* memory ran out */

    /* Private: */
    struct remembered_line {
        struct buf output;
        struct buf loose;  /* for each byte of `output`: 1 where any digit will do, else 0 */
        struct buf hashed; /* with the numbers of the last line that fitted */
        size_t stamp_size;
        struct plain_numbers numbers;
    } by_size[REMEMBERED_LINES];
    struct buf scratch;
};

/* As log_signature with EXACT_DURATIONS. */
uint64_t signature_cache_get(struct signature_cache *cache, const struct log_record *record);

void signature_cache_release(struct signature_cache *cache);

#endif
