#include "formats/superpmi/metrics.h"

#include "base/number.h"
#include "formats/superpmi/csv.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 256
};

struct sums {
    struct strtab columns, rows;
    uint32_t name_column;  /* STRTAB_NONE in the era of one row */
    ARRAY(int64_t) values; /* row by row */
};

/* The first column that should hold a number and does not, or STRTAB_NONE. */
static uint32_t bad_column(const struct sums *sums, const struct spmi_csv *csv)
{
    int64_t value;
    for (size_t i = 0; i < csv->places.count; i++) {
        const uint32_t column = csv->places.items[i];
        if (column != sums->name_column && strtab_get(&sums->columns, column).size &&
            !str_to_i64(csv_unwrap(csv->cells[column]), &value))
            return column;
    }
    return STRTAB_NONE;
}

static int add_row(struct sums *sums, const struct spmi_csv *csv, struct error *err)
{
    const size_t width = strtab_count(&sums->columns);
    const struct str name =
        sums->name_column == STRTAB_NONE ? STR("") : spmi_plain_cell(csv->cells[sums->name_column]);
    const uint32_t bad = bad_column(sums, csv);
    if (bad != STRTAB_NONE) {
        problems_add(csv->problems, SEVERITY_ERROR, csv->input->path, AT_LINE(csv->lines.number),
                     "expected a whole number under '%.80s'; the row is left out",
                     strtab_get(&sums->columns, bad).data);
        return 0;
    }
    if (strtab_count(&sums->rows) == MOST_ROWS && strtab_find(&sums->rows, name) == STRTAB_NONE) {
        problems_add(csv->problems, SEVERITY_ERROR, csv->input->path, AT_LINE(csv->lines.number),
                     "is past the limit of %d named rows, and is left out", MOST_ROWS);
        return 0;
    }
    const uint32_t row = strtab_add(&sums->rows, name);
    if (row == STRTAB_NONE)
        return FAIL_MEMORY(err);
    while (sums->values.count < (row + 1) * width)
        if (!ARRAY_PUSH(&sums->values, 0))
            return FAIL_MEMORY(err);
    for (size_t i = 0; i < width; i++) {
        int64_t value, *sum = &sums->values.items[row * width + i];
        if (str_to_i64(csv_unwrap(csv->cells[i]), &value))
            *sum = add_saturating(*sum, value);
    }
    return 0;
}

static int add_file(struct sums *sums, struct files *files, const struct input *input,
                    struct problems *problems, struct error *err)
{
    struct spmi_csv csv = {
        .columns = &sums->columns, .problems = problems, .input = input, .needed = SIZE_MAX};
    int result = spmi_csv_open(&csv, files, err);
    while (result == 0 && (result = spmi_csv_next(&csv, err)) > 0)
        result = add_row(sums, &csv, err);
    if (result == 0 && csv.lines.number < 2 && !csv.cut)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, NOWHERE,
                     "has no rows, so the summed metrics are partial");
    spmi_csv_close(&csv);
    return result;
}

static void format_sums(const struct sums *sums, struct buf *out)
{
    const size_t width = strtab_count(&sums->columns);
    spmi_columns_format(&sums->columns, out);
    for (uint32_t row = 0; row < strtab_count(&sums->rows); row++) {
        for (size_t i = 0; i < width; i++) {
            if (i == sums->name_column)
                buf_str_add(out, strtab_get(&sums->rows, row));
            else
                buf_i64(out, sums->values.items[row * width + i]);
            buf_char(out, i + 1 < width ? ',' : '\n');
        }
    }
}

int spmi_metrics_sum(struct files *files, const struct spmi_worker_list *worker_list,
                     enum spmi_role role, struct buf *out, struct problems *problems,
                     struct error *err)
{
    struct sums sums = {0};
    int result = spmi_columns_gather(&sums.columns, files, worker_list, role, err);
    sums.name_column = strtab_find(&sums.columns, STR("Name"));
    for (size_t i = 0; i < worker_list->count && result == 0; i++) {
        const struct input *input = worker_list->items[i].files[role];
        if (input && !input->error)
            result = add_file(&sums, files, input, problems, err);
    }
    if (result == 0) {
        format_sums(&sums, out);
        result = buf_check(out, err);
    }
    strtab_release(&sums.columns);
    strtab_release(&sums.rows);
    free(sums.values.items);
    return result;
}
