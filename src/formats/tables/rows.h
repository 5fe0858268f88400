/* Makes the rows of one file into a stream, whichever way they were written. Not thread-safe. */
#ifndef RANKFS_FORMATS_TABLES_ROWS_H
#define RANKFS_FORMATS_TABLES_ROWS_H

#include "base/stamp/stamp.h"
#include "index/spool.h"
#include "model/series.h"

#define NO_STATED_RANK (-1)

/* Both are plain data without padding, which the cache keeps. */
struct column_facts {
    uint64_t numbers, texts;
    uint64_t first_text_line;
    uint64_t shortest; /* of its numbers, in characters */
};

struct file_facts {
    uint64_t rows;
    uint64_t order;                     /* the enum series_order of its keys */
    uint32_t step_column, clock_column; /* or NO_COLUMN */
    uint64_t clock_falls;               /* how often */
    double start, end;                  /* of its clock; NaN without one */
    int64_t stated_rank;                /* if a column of that name has only one value */
};

/* Zero it, set the first five, and call rows_begin. */
struct row_writer {
    struct spool_writer *out;
    const char *file;
    struct calendar calendar;
    enum series_order best_order; /* the most that may be used */
    struct problems *problems;

    uint64_t line; /* the caller keeps it up to date */
    struct strtab names;
    ARRAY(struct column_facts) columns;
    struct file_facts facts;

    /* Private: */
    struct buf cells, record;
    struct progress at;
    int64_t key, latest_stamp;
    double clock;
    uint32_t rank_column;
    bool has_noted_commas, has_noted_limit, failed;
};

void rows_begin(struct row_writer *rows);

/* The column of this name, which is added if it is new. NO_COLUMN beyond the limit. */
uint32_t rows_column(struct row_writer *rows, struct str name);

/* A row is any number of cells, and then one of the next two. */
void rows_add_cell(struct row_writer *rows, uint32_t column, struct str text);
int rows_end_row(struct row_writer *rows, struct error *err);
void rows_drop_row(struct row_writer *rows);

/* Reports the columns of numbers that also have text. */
int rows_finish(struct row_writer *rows, struct error *err);
void rows_release(struct row_writer *rows);

#endif
