/* The files of efficiency/. */
#ifndef RANKFS_VIEWS_EFFICIENCY_VIEWS_H
#define RANKFS_VIEWS_EFFICIENCY_VIEWS_H

#include "analysis/efficiency/efficiency.h"
#include "merge/content.h"

void efficiency_summary(const struct efficiency *efficiency, struct buf *out);

void efficiency_metrics_table(const struct efficiency *efficiency, struct buf *out);
void efficiency_functions_table(const struct efficiency *efficiency, struct buf *out);
void efficiency_waits_table(const struct efficiency *efficiency, struct buf *out);
void efficiency_workers_table(const struct efficiency *efficiency, struct buf *out);

/* The route, which can be as long as the trace. The content takes a pin of its own. */
struct content *efficiency_route_table(const struct efficiency *efficiency, struct error *err);

#endif
