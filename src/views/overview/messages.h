/* Who sent how much to whom: messages.tsv and messages.svg. */
#ifndef RANKFS_VIEWS_OVERVIEW_MESSAGES_H
#define RANKFS_VIEWS_OVERVIEW_MESSAGES_H

#include "analysis/trace/overview.h"
#include "model/table.h"

/* A long one, since ranks squared can be many rows. */
table_function messages_table;

int messages_svg(const struct overview *overview, struct buf *out, struct error *err);

#endif
