/*
 * The rows of numbers that each rank wrote as it went, such as a training loop's loss and step
 * time. A format makes it the first member of a memo value.
 */
#ifndef RANKFS_MODEL_SERIES_H
#define RANKFS_MODEL_SERIES_H

#include "base/strtab.h"
#include "index/stream.h"
#include "run/worker.h"

enum {
    MOST_SERIES_COLUMNS = 4096
};

#define NO_COLUMN UINT32_MAX

enum column_role {
    ROLE_VALUE,
    ROLE_STEP,      /* numbers the rows */
    ROLE_CLOCK,     /* says when a row was written */
    ROLE_IDENTITY,  /* tells workers apart, as a pid does */
    ROLE_STEP_TIME, /* how long a whole step took, and so perhaps also waiting */
    ROLE_WORK_TIME  /* how long a part of it took in which a rank waits for no other */
};

struct series_column {
    enum column_role role;
    double seconds; /* of a duration: what 1 is */
    bool has_numbers;
};

/* What the streams' keys are. From the least to the most telling. */
enum series_order {
    ORDER_BY_RANK,
    ORDER_BY_STEP,
    ORDER_BY_TIME
};

struct series_worker {
    struct worker id;
    const char *file;            /* borrowed; relative to RESULTS */
    const struct stream *stream; /* borrowed */
    ARRAY(uint32_t) places;      /* for each of its own columns, that of the series or NO_COLUMN */
};

struct series {
    struct series_worker *workers; /* in numeric order */
    size_t worker_count;
    struct strtab names; /* of the columns */
    ARRAY(struct series_column) columns;
    enum series_order order;
    bool has_steps;    /* otherwise a row's step is its number in its file, from 0 */
    double start, end; /* of its clock, in seconds; NaN if it has none */
    bool since_1970;   /* that clock is the wall clock */
    struct problems problems;
    uint64_t identity; /* stands for all but the streams' bytes */
};

/* How far a rank has come. Steps may begin anew, with each epoch or after a restart. */
struct progress {
    int64_t round; /* how often the step has gone back */
    int64_t step;
};

static inline int progress_compare(struct progress a, struct progress b)
{
    return a.round != b.round ? COMPARE(a.round, b.round) : COMPARE(a.step, b.step);
}

struct series_cell {
    uint32_t column;
    bool is_number;
    double value;
    struct str text; /* a number's has a decimal point, or is nan, inf or -inf */
};

struct series_row {
    int64_t key;
    struct progress at;
    struct str cells; /* packed; a column that has no value has no cell */
};

/* A record of a stream is a row, whose cells are made by series_cell_pack. */
void series_cell_pack(const struct series_cell *cell, struct buf *cells);
void series_row_pack(const struct series_row *row, struct buf *out);

/* Both consume from the front, and are false at the end. Any bytes are safe. */
bool series_row_take(struct str *records, struct series_row *row);
/* With a worker it gives the column of the series, and skips cells that have none. */
bool series_cell_take(const struct series_worker *worker, struct str *cells,
                      struct series_cell *cell);

typedef int series_visitor(void *arg, const struct series_worker *worker,
                           const struct series_row *row, struct error *err);
int series_each_row(struct env *env, const struct series_worker *worker, series_visitor *visit,
                    void *arg, struct error *err);

void series_release(struct series *series);

#endif
