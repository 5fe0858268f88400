/*
 * A table as the Parquet writer takes it. Each row is a struct of one size, which begins with a
 * uint16_t that has the bit 1 << column set for each null.
 */
#ifndef RANKFS_VIEWS_PARQUET_SCHEMA_H
#define RANKFS_VIEWS_PARQUET_SCHEMA_H

#include "model/table.h"

enum {
    MOST_PARQUET_COLUMNS = 9
};

/* Where in a row a column's value is. Text is a number, which stands for a string. */
struct row_field {
    size_t offset;
    enum {
        FIELD_U16,
        FIELD_U32,
        FIELD_I32,
        FIELD_64 /* an int64_t or a double */
    } storage;
    bool nullable;
};

struct parquet_schema {
    const struct column *columns;
    const struct row_field *fields; /* one for each column */
    size_t column_count, row_size;
};

/* What the numbers in a column of text stand for. Any bytes; the writer makes them UTF-8. */
struct dictionary {
    const struct str *strings;
    size_t count;
};

struct parquet_table {
    const struct parquet_schema *schema;
    struct dictionary dictionaries[MOST_PARQUET_COLUMNS]; /* borrowed */
};

#endif
