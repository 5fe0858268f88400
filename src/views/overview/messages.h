/* Who sent how much to whom: messages.tsv and messages.svg. */
#ifndef RANKFS_VIEWS_OVERVIEW_MESSAGES_H
#define RANKFS_VIEWS_OVERVIEW_MESSAGES_H

#include "analysis/trace/overview.h"
#include "merge/content.h"

/* Never all in memory, since ranks squared can be many rows. It takes a pin of its own. */
struct content *messages_table_open(const struct overview *overview, struct error *err);

int messages_svg(const struct overview *overview, struct buf *out, struct error *err);

#endif
