/* The report's sections on efficiency. */
#ifndef RANKFS_VIEWS_REPORT_EFFICIENCY_H
#define RANKFS_VIEWS_REPORT_EFFICIENCY_H

#include "analysis/efficiency/efficiency.h"

/* The tree of POP metrics with its assumptions, beside the largest waits. */
void report_efficiency(const struct efficiency *efficiency, struct buf *out);

/* The functions on the critical path; nothing if that is unknown. */
void report_critical_path(const struct efficiency *efficiency, struct buf *out);

#endif
