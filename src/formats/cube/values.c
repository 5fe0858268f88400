#include "formats/cube/values.h"

#include <math.h>
#include <stdlib.h>

void cube_blame_metric(struct cube_values *values, const struct cube_metric *metric,
                       struct position position, const char *what)
{
    problems_add(values->problems, SEVERITY_ERROR, values->cube->input->path, position,
                 "the metric '%s' %s", metric->name.data, what);
}

/* Some locations, and the columns among which theirs lie. */
struct window {
    const struct cube_location *locations;
    size_t count;
    size_t first_column, end_column;
    double *out;
};

static int read_row(struct cube_values *values, struct stored_metric *metric, size_t row,
                    const struct window *window, struct error *err)
{
    const size_t end = MIN(window->end_column, metric->columns), width = metric->type.size;
    const uint64_t start = values->rows.items[row].offset;
    if (start == LOST_ROW || end <= window->first_column)
        return 0;
    const uint64_t offset = start + window->first_column * width;
    const size_t size = (end - window->first_column) * width;
    values->bytes.size = 0;
    char *bytes = buf_room(&values->bytes, size);
    if (!bytes)
        return FAIL_MEMORY(err);
    if ((metric->compressed
             ? scratch_read(&values->inflated, bytes, size, offset, err)
             : input_read(&values->env->files, values->cube->input, bytes, size, offset, err)) < 0)
        return error_code(err);
    for (size_t i = 0; i < window->count; i++) {
        const size_t column = window->locations[i].column;
        const size_t at = (column - window->first_column) * width;
        const double value = column < end ? number_at(bytes + at, metric->type) : 0;
        if (!isnan(value)) {
            window->out[i * values->rows.count + row] = value;
        } else if (!metric->has_bad_value) {
            metric->has_bad_value = true;
            cube_blame_metric(values, metric->definition,
                              metric->compressed ? NOWHERE : AT_BYTE(offset + at),
                              "has a value that is no number, or beyond 1e100; those count as 0");
        }
    }
    return 0;
}

int cube_values_read(struct cube_values *values, const struct cube_location *locations,
                     size_t count, double *out, struct error *err)
{
    struct window window = {locations, count, SIZE_MAX, 0, out};
    for (size_t i = 0; i < count; i++) {
        window.first_column = MIN(window.first_column, locations[i].column);
        window.end_column = MAX(window.end_column, (size_t)locations[i].column + 1);
    }
    memset(out, 0, count * values->rows.count * sizeof *out);
    for (size_t m = 0; m < values->metrics.count; m++) {
        struct stored_metric *metric = &values->metrics.items[m];
        for (size_t row = metric->first; row < metric->end; row++)
            if (read_row(values, metric, row, &window, err) < 0)
                return error_code(err);
    }
    return 0;
}

void cube_values_release(struct cube_values *values)
{
    free(values->metrics.items);
    free(values->rows.items);
    scratch_release(&values->inflated);
    buf_release(&values->bytes);
}
