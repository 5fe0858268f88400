/* A run's problems, as a table and as the lines that open a summary. */
#ifndef RANKFS_VIEWS_CHECK_PROBLEMS_H
#define RANKFS_VIEWS_CHECK_PROBLEMS_H

#include "model/table.h"
#include "run/problem.h"

/* check/problems.tsv */
void problems_table(const struct problems *problems, struct table *out);

/* At most so many of its rows: the gravest first, and otherwise in the order given. */
void problems_rows(const struct problems *problems, size_t most, struct table *out);

/* The lines that open a summary, and a blank one; nothing if there are only notes. */
void problems_banner(const struct problems *problems, struct buf *out);

#endif
