/*
 * Tables as aligned text, for people. Widths are fixed, so each row is written as it comes, and
 * the caller may write lines of its own between rows.
 *
 *     const struct text_column columns[] = {{{"time", COLUMN_REAL}, 10, .unit = {UNIT_SECONDS}},
 *                                           {{"function"}, .gap = 2, .longest = 50}};
 *     struct text_table text;
 *     struct table *table = text_table_begin(&text, columns, COUNT_OF(columns), out);
 *     ...the rows...
 *     text_table_end(&text);
 *
 * The first line has the columns' names, unless all of them are empty.
 */
#ifndef RANKFS_VIEWS_TABLE_TEXT_H
#define RANKFS_VIEWS_TABLE_TEXT_H

#include "views/text/human.h"

struct text_column {
    struct column column;
    /* Aligns right, or left if negative. With 0 there is no padding, and no gap before nothing. */
    int width;
    int gap;             /* blanks before it */
    struct unit unit;    /* of reals */
    size_t longest;      /* if not 0, longer texts are cut to so many characters */
    const char *unknown; /* NULL for nothing */
};

struct text_table {
    struct table table;
    const struct text_column *columns; /* borrowed */
    struct buf *out;
    struct buf cell;
};

struct table *text_table_begin(struct text_table *text, const struct text_column *columns,
                               size_t count, struct buf *out);
void text_table_end(struct text_table *text);

#endif
