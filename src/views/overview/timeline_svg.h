/* timeline.svg: workers against time. Its size is bounded, however long the trace. */
#ifndef RANKFS_VIEWS_OVERVIEW_TIMELINE_SVG_H
#define RANKFS_VIEWS_OVERVIEW_TIMELINE_SVG_H

#include "analysis/efficiency/efficiency.h"
#include "analysis/trace/overview.h"

/* The critical path is drawn on it if `efficiency`, of the same timeline, is not NULL. */
void timeline_svg(const struct overview *overview, const struct efficiency *efficiency,
                  struct buf *out);

#endif
