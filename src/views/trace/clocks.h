/* clocks.tsv: how far clock=sync shifts each rank, and on what evidence. */
#ifndef RANKFS_VIEWS_TRACE_CLOCKS_H
#define RANKFS_VIEWS_TRACE_CLOCKS_H

#include "model/table.h"

table_function clocks_table;

#endif
