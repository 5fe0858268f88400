/* The files of steps/. */
#ifndef RANKFS_VIEWS_STEPS_VIEWS_H
#define RANKFS_VIEWS_STEPS_VIEWS_H

#include "analysis/steps/steps.h"
#include "model/table.h"

table_function steps_table;

/* Ranks against steps, coloured by the waiting that each caused. */
void steps_svg(const struct step_costs *costs, struct buf *out);

#endif
