/*
 * Tables as TSV: a header row, an empty cell for what is unknown, numbers at their full precision,
 * "yes" and "no", and text as escape_cell has it.
 */
#ifndef RANKFS_VIEWS_TABLE_TSV_H
#define RANKFS_VIEWS_TABLE_TSV_H

#include "merge/content.h"
#include "model/table.h"
#include "run/run.h"

/* Appends a whole table. The caller checks `out` for lack of memory. */
int tsv_render(table_function *function, const struct scope *scope, struct buf *out,
               struct error *err);

/* A long table, which is written a page at a time. The scope must outlive the content. */
struct content *tsv_open(table_function *function, const struct scope *scope, struct error *err);

/* For a table that has no table_function: begin, pour it into what that returns, and end. */
struct tsv {
    struct table table;
    struct buf *out;
    bool without_header; /* may be set after tsv_begin, for rows that continue a table */
};

struct table *tsv_begin(struct tsv *tsv, struct buf *out);
void tsv_end(struct tsv *tsv);

/* The header row alone. */
void tsv_header(const struct column *columns, struct buf *out);

#endif
