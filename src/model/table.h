/*
 * A table: named, typed columns, and rows of cells that may be unknown. It is never stored. A
 * table_function pours it into a writer (views/table/), which turns each cell into its output.
 *
 *     int steals_table(const struct scope *scope, struct table *out, struct error *err)
 *     {
 *         static const struct column columns[] = {{"thief", COLUMN_U64}, {"where"}, {0}};
 *         const struct steals *steals = table_keep(out, steals_get(scope, err));
 *         if (!steals)
 *             return error_code(err);
 *         table_columns(out, columns);
 *         for (uint64_t i; table_next_part(out, steals->count, &i);) {
 *             table_u64(out, steals->items[i].thief);
 *             table_text(out, steals->items[i].where);
 *             table_end_row(out);
 *         }
 *         return 0;
 *     }
 *
 * A short table may use any loop. A long one uses table_next_part, so that a writer can take it a
 * page at a time: the function is called for each page, and must give the same rows each time.
 *
 * Asserted: the columns come before the rows, and a row has one cell of the right type for each.
 * Lack of memory is sticky, and reported by table_finish.
 */
#ifndef RANKFS_MODEL_TABLE_H
#define RANKFS_MODEL_TABLE_H

#include "base/array.h"
#include "base/buf.h"
#include "run/worker.h"

enum column_type {
    COLUMN_TEXT, /* any bytes; the writer escapes them */
    COLUMN_U64,
    COLUMN_I64,
    COLUMN_REAL,
    COLUMN_BOOL
};

/* A list of them ends with {0}. */
struct column {
    const char *name; /* borrowed until the table is finished */
    enum column_type type;
};

struct cell {
    enum column_type type;
    bool known; /* if not, it fits a column of any type */
    union {
        struct str text; /* borrowed for the call */
        uint64_t u64;
        int64_t i64;
        double real;
        bool truth;
    };
};

struct table;

/* One output. Its state is a struct whose first member is the table. */
struct table_writer {
    void (*begin)(struct table *table); /* the columns are complete; may be NULL */
    void (*cell)(struct table *table, const struct cell *cell); /* of column `table->at` */
    void (*end_row)(struct table *table);
    bool (*is_full)(const struct table *table); /* NULL if it takes all parts at once */
};

struct table {
    const struct table_writer *writer;
    ARRAY(struct column) columns;
    size_t at;         /* the column of the next cell */
    uint64_t part;     /* the next part; a writer sets it to begin at a later page */
    bool more;         /* the writer was full before the last part */
    const void *model; /* pinned by table_keep */
    struct buf scratch;
    bool begun, failed;
};

struct scope;
typedef int table_function(const struct scope *scope, struct table *out, struct error *err);

/*
 * Takes over the pin on the one memo value that the rows come from, and returns it; or NULL for
 * NULL. It stays pinned for as long as pages may be asked for.
 */
const void *table_keep(struct table *table, const void *model);

/* These append columns. */
void table_column(struct table *table, const char *name, enum column_type type);
void table_columns(struct table *table, const struct column *columns);

/* Sets `*part` to the next of `count` parts, if the writer wants it. A part is any number of rows.
 */
bool table_next_part(struct table *table, uint64_t count, uint64_t *part);

/* Each of these appends a cell. */
void table_cell(struct table *table, const struct cell *cell);
void table_str(struct table *table, struct str text);
void table_text(struct table *table, const char *text); /* NULL is unknown */
void table_u64(struct table *table, uint64_t value);
void table_i64(struct table *table, int64_t value);
void table_u64_if(struct table *table, bool known, uint64_t value);
void table_i64_if(struct table *table, bool known, int64_t value);
void table_real(struct table *table, double value); /* NaN is unknown */
void table_bool(struct table *table, bool value);
void table_bool_if(struct table *table, bool known, bool value);
void table_unknown(struct table *table);

/* For a text that must be put together: write it into the draft, then make that the next cell. */
struct buf *table_draft(struct table *table);
void table_add_draft(struct table *table);

void table_end_row(struct table *table); /* cells that it lacks at its end are unknown */

/* The four columns that a table of workers begins with, and then `more`, which may be NULL. */
enum {
    COMMON_WORKER_COLUMNS = 4
};
void table_worker_columns(struct table *table, const struct column *more);
void table_worker(struct table *table, struct worker worker, const char *file);

/* For writers: ends the table, also one without rows, and releases it. False if memory ran out. */
bool table_finish(struct table *table);

#endif
