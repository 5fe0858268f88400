/*
 * One column of one row group. No encoding's size depends on more than the group's shape:
 *
 *     text      a dictionary of the group's own strings, and indexes of one width
 *     integers  differences between neighbours, all as wide as the largest that there could be
 *     reals     eight bytes each; integers too, where that is less
 *     nulls     a bit for each row, unless all rows or none have a value
 */
#ifndef RANKFS_VIEWS_PARQUET_CHUNK_H
#define RANKFS_VIEWS_PARQUET_CHUNK_H

#include "views/parquet/shape.h"

/* As Parquet numbers them. */
enum encoding {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_DELTA = 5,
    ENCODING_DICTIONARY = 8
};

struct chunk_layout {
    enum encoding encoding;
    uint64_t dictionary_size, data_size; /* of its two pages, with their headers */
};

/* Uses `scratch`, whose failure the caller checks. */
struct chunk_layout chunk_lay_out(const struct parquet_schema *schema,
                                  const struct group_shape *group, size_t column,
                                  struct buf *scratch);

/* Appends all chunks of a group. Rows of another shape give another size or garbage, but no harm.
 */
int chunks_write(const struct parquet_table *table, const struct group_shape *group,
                 struct str rows, struct buf *out, struct error *err);

#endif
