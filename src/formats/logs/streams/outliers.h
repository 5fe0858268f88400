/*
 * A run's ranks need not all be one program. Files in which the run's syntax finds no stamp get a
 * syntax of their own, learnt from them alone, and are indexed again.
 */
#ifndef RANKFS_FORMATS_LOGS_STREAMS_OUTLIERS_H
#define RANKFS_FORMATS_LOGS_STREAMS_OUTLIERS_H

#include "formats/logs/streams/streams.h"

/* A zeroed one is empty. */
struct log_outliers {
    struct outlier_group {
        struct log_syntax syntax;
        struct log_streams streams;
    } groups[3];
    size_t count;
};

/*
 * `streams` has one for each of the log's workers. For those that are indexed again it replaces
 * that, and the worker's syntax. Release `outliers` even on failure.
 */
int log_outliers_index(struct log_outliers *outliers, struct log *log, struct stream **streams,
                       const struct scope *scope, struct error *err);

/* Covers all that their times depend on. */
uint64_t log_outliers_hash(const struct log_outliers *outliers, uint64_t seed);
size_t log_outliers_cost(const struct log_outliers *outliers);
void log_outliers_release(struct log_outliers *outliers);

#endif
