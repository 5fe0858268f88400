/* The files of efficiency/. */
#ifndef RANKFS_VIEWS_EFFICIENCY_VIEWS_H
#define RANKFS_VIEWS_EFFICIENCY_VIEWS_H

#include "analysis/efficiency/efficiency.h"
#include "model/table.h"

void efficiency_summary(const struct efficiency *efficiency, struct buf *out);

table_function efficiency_metrics_table, efficiency_functions_table, efficiency_waits_table,
    efficiency_workers_table;

/* These can be as long as the trace. */
table_function efficiency_route_table, efficiency_causes_table, efficiency_collectives_table;

#endif
