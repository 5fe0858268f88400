/* events.parquet and calls.parquet: the rows of events.tsv and calls.tsv, with types and nulls. */
#ifndef RANKFS_VIEWS_TRACE_PARQUET_H
#define RANKFS_VIEWS_TRACE_PARQUET_H

#include "analysis/trace/timeline.h"
#include "merge/content.h"

enum trace_table {
    TABLE_OF_EVENTS,
    TABLE_OF_CALLS
};

struct content *trace_parquet_open(const struct timeline *timeline, enum trace_table table,
                                   struct error *err);

#endif
