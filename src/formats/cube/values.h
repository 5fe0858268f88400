/*
 * The values of a cube. Each metric has a row for some call paths, and a row has a value for each
 * location. A profile is merged worker by worker, so the rows are read many times, each time for a
 * few more columns. For that, compressed rows are inflated once, into a temporary file.
 */
#ifndef RANKFS_FORMATS_CUBE_VALUES_H
#define RANKFS_FORMATS_CUBE_VALUES_H

#include "base/scratch.h"
#include "formats/cube/cube.h"
#include "formats/cube/number.h"

#define LOST_ROW UINT64_MAX

struct cube_row {
    uint64_t offset; /* in the file, or among the inflated rows; or LOST_ROW */
    uint32_t path;
    uint32_t caller; /* the same metric's row for the path's parent, or CUBE_NONE */
    uint32_t visits; /* the row with this path's visits, or CUBE_NONE */
};

/* A metric that can be added up, and has values. */
struct stored_metric {
    const struct cube_metric *definition;
    struct number_type type;
    bool inclusive, compressed;
    size_t first, end; /* its rows, in the order of their paths */
    size_t columns;
    bool has_bad_value; /* that has been reported */
};

/* Set the first three, and zero the rest. */
struct cube_values {
    const struct cube *cube;
    struct env *env;
    struct problems *problems;

    ARRAY(struct stored_metric) metrics;
    ARRAY(struct cube_row) rows;
    bool has_visits;

    /* Private: */
    struct scratch inflated;
    uint64_t inflatable; /* how many more bytes the limit against bombs allows */
    struct buf bytes;
};

/* Finds all rows. A damaged metric or row is reported, and left out. */
int cube_values_open(struct cube_values *values, struct error *err);

/* Fills `out` with the value in each row for the first location, then for the second, and so on. */
int cube_values_read(struct cube_values *values, const struct cube_location *locations,
                     size_t count, double *out, struct error *err);

void cube_values_release(struct cube_values *values);

/*
 * For cube_values_open: gives the metric's rows their offsets, from its N.data. They are the last
 * rows, and are still in the order of its index. Drops those that the member does not have.
 */
int cube_place_rows(struct cube_values *values, struct stored_metric *metric,
                    struct tar_member data, struct error *err);

/* Reports damage to one metric. `what` follows "the metric 'time' ". */
void cube_blame_metric(struct cube_values *values, const struct cube_metric *metric,
                       struct position position, const char *what);

#endif
