/* scaling.tsv, scaling.txt and scaling.svg, and the lines that the last two share. */
#ifndef RANKFS_VIEWS_SCALING_VIEWS_H
#define RANKFS_VIEWS_SCALING_VIEWS_H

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

void scaling_svg(const struct scaling *scaling, struct buf *out);

#endif
