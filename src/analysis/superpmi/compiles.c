#include "analysis/superpmi/compiles.h"

#include "base/number.h"
#include "formats/superpmi/csv.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* A smaller difference counts as none, as in superpmi.py. */
#define SCORE_NOISE 0.01

/* Those of the second JIT follow those of the base. */
enum field {
    METHOD,
    MIN_OPTS,
    HAS_DIFF,
    RESULT,
    DIFF_RESULT,
    BYTES,
    DIFF_BYTES,
    INSTRUCTIONS,
    DIFF_INSTRUCTIONS,
    SCORE,
    DIFF_SCORE,
    FIELDS
};

static const char *const field_names[FIELDS][2] = {
    [METHOD] = {"Method full name"},
    [MIN_OPTS] = {"MinOpts"},
    [HAS_DIFF] = {"Has diff"},
    [RESULT] = {"Base result", "Result"},
    [DIFF_RESULT] = {"Diff result"},
    [BYTES] = {"Base size", "Base ActualCodeBytes"},
    [DIFF_BYTES] = {"Diff size", "Diff ActualCodeBytes"},
    [INSTRUCTIONS] = {"Base instructions"},
    [DIFF_INSTRUCTIONS] = {"Diff instructions"},
    [SCORE] = {"Base PerfScore"},
    [DIFF_SCORE] = {"Diff PerfScore"},
};

enum result {
    SUCCESS,
    MISS,
    FAILURE
};

struct reading {
    struct spmi_compiles *compiles;
    struct spmi_outcomes *outcomes;
    const struct spmi_output *output;
    struct problems *problems;
    struct claim claim;
    size_t listed; /* how many rows have gone into a list */
    uint32_t columns[FIELDS];
    struct str *cells;
    size_t needed;              /* how many cells there are up to the last of `columns` */
    struct spmi_contexts diffs; /* kept apart while outcomes->diffs is searched */
    enum field bad;             /* in the current row; FIELDS if none is */
};

struct row {
    bool miss[2], error[2], min_opts, differs;
    int64_t bytes[2], instructions[2];
    double score[2];
};

static struct str cell_of(const struct reading *reading, size_t field)
{
    const uint32_t column = reading->columns[field];
    return column == STRTAB_NONE ? STR("") : csv_unwrap(reading->cells[column]);
}

/* The cell's place among `words`, in any case. 0 if there is no such column. */
static size_t word_of(struct reading *reading, size_t field, const char *const *words)
{
    const struct str cell = cell_of(reading, field);
    for (size_t i = 0; words[i]; i++)
        if (cell.size == strlen(words[i]) && strncasecmp(cell.data, words[i], cell.size) == 0)
            return i;
    if (reading->columns[field] != STRTAB_NONE)
        reading->bad = (enum field)field;
    return 0;
}

static int64_t count_of(struct reading *reading, size_t field)
{
    int64_t value = 0;
    if (reading->columns[field] != STRTAB_NONE &&
        (!str_to_i64(cell_of(reading, field), &value) || value < 0))
        reading->bad = (enum field)field;
    return value;
}

static double score_of(struct reading *reading, size_t field)
{
    double value = 0;
    if (reading->columns[field] != STRTAB_NONE &&
        (!str_to_double(cell_of(reading, field), &value) || !isfinite(value)))
        reading->bad = (enum field)field;
    return value;
}

/* False, with `reading->bad` set, if a cell makes no sense. */
static bool parse_row(struct reading *reading, uint32_t context, struct row *row)
{
    static const char *const flags[] = {"False", "True", NULL};
    static const char *const results[] = {
        [SUCCESS] = "Success", [MISS] = "Miss", [FAILURE] = "Error", NULL};
    reading->bad = FIELDS;
    *row = (struct row){.min_opts = word_of(reading, MIN_OPTS, flags)};
    for (size_t jit = 0; jit < 2; jit++) {
        const size_t result = word_of(reading, RESULT + jit, results);
        row->miss[jit] = result == MISS;
        row->error[jit] = result == FAILURE;
        row->score[jit] = score_of(reading, SCORE + jit);
        row->bytes[jit] = count_of(reading, BYTES + jit);
        row->instructions[jit] = count_of(reading, INSTRUCTIONS + jit);
    }
    if (reading->columns[HAS_DIFF] != STRTAB_NONE)
        row->differs = word_of(reading, HAS_DIFF, flags);
    else
        row->differs = row->bytes[0] != row->bytes[1] ||
                       spmi_contexts_count(&reading->outcomes->diffs, context);
    return reading->bad == FIELDS;
}

static bool is_error(const struct row *row)
{
    return row->error[0] || row->error[1];
}

static bool is_miss(const struct row *row)
{
    return !is_error(row) && (row->miss[0] || row->miss[1]);
}

static void add_to_totals(struct spmi_totals *totals, const struct row *row)
{
    totals->rows++;
    totals->missing += is_miss(row);
    for (size_t jit = 0; jit < 2; jit++) {
        totals->misses[jit] += row->miss[jit];
        totals->errors[jit] += row->error[jit];
    }
    if (is_error(row) || is_miss(row)) {
        totals->failed++;
        return;
    }
    totals->compared++;
    for (size_t jit = 0; jit < 2; jit++) {
        totals->bytes[jit] = add_saturating(totals->bytes[jit], row->bytes[jit]);
        totals->instructions[jit] =
            add_saturating(totals->instructions[jit], row->instructions[jit]);
        totals->score[jit] += row->score[jit];
    }
    if (row->score[0] != row->score[1])
        totals->log_score_ratio += log(fmax(row->score[1], 1) / fmax(row->score[0], 1));
    if (!row->differs)
        return;
    const int64_t growth = row->bytes[1] - row->bytes[0];
    totals->differing++;
    totals->smaller += growth < 0;
    totals->larger += growth > 0;
    totals->bytes_saved = add_saturating(totals->bytes_saved, MAX(-growth, 0));
    totals->bytes_added = add_saturating(totals->bytes_added, MAX(growth, 0));
    totals->score_better += row->score[0] - row->score[1] >= SCORE_NOISE;
    totals->score_worse += row->score[1] - row->score[0] >= SCORE_NOISE;
}

static bool add_change(struct reading *reading, uint32_t context, const struct row *row)
{
    struct spmi_compiles *compiles = reading->compiles;
    const struct str quoted = cell_of(reading, METHOD);
    char *name = arena_copy(&compiles->names, quoted);
    if (!name)
        return false;
    size_t size = 0;
    for (size_t i = 0; i < quoted.size; i += quoted.data[i] == '"' ? 2 : 1)
        name[size++] = quoted.data[i];
    const struct spmi_change change = {context, {row->bytes[0], row->bytes[1]}, {name, size}};
    struct spmi_changes *changes =
        row->bytes[1] > row->bytes[0] ? &compiles->regressions : &compiles->improvements;
    return ARRAY_PUSH(changes, change);
}

static int visit_row(void *arg, const struct stream *stream, const struct spmi_record *record,
                     struct error *err)
{
    struct reading *reading = arg;
    const uint32_t context = record->head.context;
    struct row row;
    if (spmi_split(record->text, reading->cells, reading->needed) < reading->needed)
        return 0;
    if (!parse_row(reading, context, &row)) {
        const enum spmi_role role = spmi_stream_role(stream);
        const struct spmi_output *output = reading->output;
        problems_add(reading->problems, SEVERITY_ERROR,
                     output->worker_list.items[spmi_stream_worker(stream)].files[role]->path,
                     AT_LINE(record->head.line),
                     "the cell under '%s' is empty or makes no sense; totals leave the row out",
                     strtab_get(&output->columns[role], reading->columns[reading->bad]).data);
        return 0;
    }
    struct spmi_totals *totals = reading->compiles->totals;
    add_to_totals(&totals[SPMI_OVERALL], &row);
    add_to_totals(&totals[row.min_opts ? SPMI_MIN_OPTS : SPMI_FULL_OPTS], &row);

    bool stored;
    if (is_error(&row))
        stored = ARRAY_PUSH(&reading->outcomes->errors, context);
    else if (is_miss(&row))
        stored = ARRAY_PUSH(&reading->outcomes->misses, context);
    else if (row.differs)
        stored = ARRAY_PUSH(&reading->diffs, context) &&
                 (row.bytes[0] == row.bytes[1] || add_change(reading, context, &row));
    else
        return 0;
    const size_t needed =
        ++reading->listed * SPMI_CONTEXT_COST + spmi_compiles_cost(reading->compiles);
    return stored ? claim_raise(&reading->claim, needed, err) : FAIL_MEMORY(err);
}

static void find_columns(struct reading *reading, const struct strtab *names)
{
    uint32_t *columns = reading->columns;
    for (size_t field = 0; field < FIELDS; field++) {
        columns[field] = strtab_find(names, str_of(field_names[field][0]));
        if (columns[field] == STRTAB_NONE && field_names[field][1])
            columns[field] = strtab_find(names, str_of(field_names[field][1]));
        if (columns[field] != STRTAB_NONE)
            reading->needed = MAX(reading->needed, columns[field] + 1);
    }
    struct spmi_compiles *compiles = reading->compiles;
    compiles->has_results = columns[RESULT] != STRTAB_NONE;
    compiles->has_groups = columns[MIN_OPTS] != STRTAB_NONE;
    compiles->has_bytes = columns[DIFF_BYTES] != STRTAB_NONE;
    compiles->has_instructions = columns[DIFF_INSTRUCTIONS] != STRTAB_NONE;
    compiles->has_scores = columns[DIFF_SCORE] != STRTAB_NONE;
    compiles->two_jits = compiles->has_bytes || columns[HAS_DIFF] != STRTAB_NONE;
}

static int compare_changes(const void *left, const void *right)
{
    const struct spmi_change *a = left, *b = right;
    const int order = COMPARE(llabs(b->bytes[1] - b->bytes[0]), llabs(a->bytes[1] - a->bytes[0]));
    if (order || a->context != b->context)
        return order ? order : COMPARE(a->context, b->context);
    return a->bytes[0] != b->bytes[0] ? COMPARE(a->bytes[0], b->bytes[0])
                                      : str_compare(a->method, b->method);
}

int spmi_compiles_read(struct spmi_compiles *compiles, struct spmi_outcomes *outcomes,
                       struct memory_limit *limit, const struct spmi_output *output,
                       struct problems *problems, struct error *err)
{
    const enum spmi_role role =
        strtab_count(&output->columns[SPMI_DETAILS]) ? SPMI_DETAILS : SPMI_DIFFS_INFO;
    struct reading reading = {compiles, outcomes, output, problems, {limit}};
    find_columns(&reading, &output->columns[role]);
    reading.cells = array_new(reading.needed, sizeof *reading.cells);
    int result = reading.cells ? spmi_visit(limit->scope, output, role, visit_row, &reading, err)
                               : FAIL_MEMORY(err);
    if (result == 0 && !spmi_contexts_append(&outcomes->diffs, &reading.diffs))
        result = FAIL_MEMORY(err);
    array_sort(compiles->regressions.items, compiles->regressions.count, sizeof(struct spmi_change),
               compare_changes);
    array_sort(compiles->improvements.items, compiles->improvements.count,
               sizeof(struct spmi_change), compare_changes);
    free(reading.diffs.items);
    free(reading.cells);
    return result;
}

double spmi_score_change(const struct spmi_compiles *compiles, enum spmi_group group)
{
    const struct spmi_totals *totals = &compiles->totals[group];
    if (!compiles->has_scores || totals->compared == 0)
        return NAN;
    return expm1(totals->log_score_ratio / (double)totals->compared) * 100;
}

size_t spmi_compiles_cost(const struct spmi_compiles *compiles)
{
    return compiles->names.cost +
           (compiles->regressions.capacity + compiles->improvements.capacity) *
               sizeof(struct spmi_change);
}

void spmi_compiles_release(struct spmi_compiles *compiles)
{
    free(compiles->regressions.items);
    free(compiles->improvements.items);
    arena_release(&compiles->names);
}
