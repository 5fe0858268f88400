/* What a Parquet file ends with: its columns, and where each chunk of each row group lies. */
#ifndef RANKFS_VIEWS_PARQUET_FOOTER_H
#define RANKFS_VIEWS_PARQUET_FOOTER_H

#include "views/parquet/shape.h"

#define PARQUET_MAGIC "PAR1"

/*
 * Appends the footer of a file in which these groups follow the magic, and gives the size of each.
 * One without rows takes no bytes. EFBIG if a page would exceed Parquet's 2 GiB.
 */
int footer_write(const struct parquet_schema *schema, const struct group_shape *groups,
                 size_t count, uint64_t *sizes, struct buf *out, struct error *err);

#endif
