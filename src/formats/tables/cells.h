/* What a cell of a table holds. */
#ifndef RANKFS_FORMATS_TABLES_CELLS_H
#define RANKFS_FORMATS_TABLES_CELLS_H

#include "base/str.h"

enum {
    LONGEST_NUMBER = 64
};

struct number {
    double value;
    char text[LONGEST_NUMBER]; /* with a point, an e, and no plus in front; or nan, inf or -inf */
    size_t size;
    bool may_be_grouped; /* like 1,234, which was taken for a fraction */
};

/* It takes a decimal comma, Fortran's 1.5D-03, and nan and inf as any language writes them. */
bool number_parse(struct str text, struct number *number);

/* Empty, or a word for that, such as NA or None. */
bool cell_is_missing(struct str text);

#endif
