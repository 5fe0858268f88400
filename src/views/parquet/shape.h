/*
 * The few numbers from which the exact size of a row group follows. They do not depend on the
 * order of its rows, so they can be counted without a merge.
 */
#ifndef RANKFS_VIEWS_PARQUET_SHAPE_H
#define RANKFS_VIEWS_PARQUET_SHAPE_H

#include "views/parquet/schema.h"

/* Both are plain data without padding, which the cache keeps. */
struct column_shape {
    uint64_t present; /* values that are not null */
    union {
        struct {
            int64_t min, max; /* of integers, if any is present */
        };
        struct {
            uint64_t distinct, text_bytes; /* of text: the strings in use, as UTF-8 */
        };
    };
};

struct group_shape {
    uint64_t rows;
    struct column_shape columns[MOST_PARQUET_COLUMNS];
};

/* Zero it, set the table, and add the rows of one group. */
struct shape_counter {
    const struct parquet_table *table;
    struct group_shape shape;
    bool *seen[MOST_PARQUET_COLUMNS]; /* for each string of a column of text */
    struct buf scratch;
};

int shape_add(struct shape_counter *counter, struct str rows, struct error *err);
void shape_counter_release(struct shape_counter *counter);

static inline bool row_is_null(const char *row, size_t column)
{
    uint16_t nulls;
    memcpy(&nulls, row, sizeof nulls);
    return nulls >> column & 1;
}

/* Copies a column's values, less the nulls, and returns their number. `out` has room for each row.
 */
size_t column_values(const struct parquet_schema *schema, size_t column, struct str rows,
                     int64_t *out);

#endif
