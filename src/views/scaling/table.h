/* scaling.tsv and scaling.txt, and the lines of the table that scaling.svg draws too. */
#ifndef RANKFS_VIEWS_SCALING_TABLE_H
#define RANKFS_VIEWS_SCALING_TABLE_H

#include "analysis/efficiency/scaling.h"
#include "views/text/human.h"

struct scaling_line {
    const char *title;
    unsigned metric; /* an index into a run's values */
    int depth;       /* in the tree of factors */
    bool opens_group;
};

/* In the order shown, and then {0}. */
extern const struct scaling_line scaling_lines[];

/* The split between MPI and OpenMP says nothing new unless some run has threads. */
bool scaling_shows(const struct scaling *scaling, const struct scaling_line *line);
bool scaling_is_fraction(unsigned metric);
struct human scaling_value(const struct scaling_run *run, unsigned metric); /* "-" if unknown */
struct human scaling_size(const struct scaling_run *run);                   /* like "4x2" */

void scaling_table(const struct scaling *scaling, struct table *out);
void scaling_text(const struct scaling *scaling, struct buf *out);

#endif
