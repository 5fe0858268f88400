/* The files of a history of collectives. */
#ifndef RANKFS_VIEWS_HISTORY_VIEWS_H
#define RANKFS_VIEWS_HISTORY_VIEWS_H

#include "model/history/history.h"
#include "model/table.h"

typedef int history_view(const struct history *history, struct buf *out, struct error *err);

history_view history_summary, history_stacks;

/* Of the history of the scope's run. */
table_function history_collectives_table;

#endif
