/* scaling.svg: the main efficiencies as lines, above a coloured table of all of them. */
#ifndef RANKFS_VIEWS_SCALING_SVG_H
#define RANKFS_VIEWS_SCALING_SVG_H

#include "analysis/efficiency/scaling.h"

void scaling_svg(const struct scaling *scaling, struct buf *out);

#endif
