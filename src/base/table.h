/* Rows of a TSV table. Each cell_* adds a cell, and row_end finishes the row. */
#ifndef RANKFS_BASE_TABLE_H
#define RANKFS_BASE_TABLE_H

#include "base/buf.h"

void cell_str(struct buf *out, struct str text);
void cell_text(struct buf *out, const char *text); /* NULL is unknown */
void cell_u64(struct buf *out, uint64_t value);
void cell_i64(struct buf *out, int64_t value);
void cell_double(struct buf *out, double value); /* NaN is unknown */
void cell_unknown(struct buf *out);
void row_end(struct buf *out);

#endif
