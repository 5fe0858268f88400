/*
 * Which call path each row is for. N.index lists positions in a walk of the call tree, and the
 * metric's type chooses the walk. For A(B(D(F)), C(E)) they are:
 *
 *     exclusive   A B D F C E     the order of the document
 *     inclusive   A B C D F E     a root, and then all the callees of each path in that order
 */
#include "formats/cube/values.h"

#include "base/byte_reader.h"

#include <stdlib.h>

#define INDEX_MAGIC "CUBEX.INDEX"

enum {
    WORD = 4,
    BYTE_ORDER_AT = sizeof INDEX_MAGIC - 1,
    LAYOUT_AT = BYTE_ORDER_AT + WORD + 2,
    COUNT_AT = LAYOUT_AT + 1, /* where a dense index ends */
    POSITIONS_AT = COUNT_AT + WORD,
    LAYOUT_SPARSE = 1,
    LAYOUT_DENSE = 3
};

struct indexing {
    struct cube_values *values;
    uint32_t *inclusive_order; /* the path at each position */
    struct buf index;
};

/* NULL if memory is out. */
static uint32_t *order_inclusively(const struct cube *cube)
{
    const struct cube_path *paths = cube->paths.items;
    const uint32_t count = (uint32_t)cube->paths.count;
    uint32_t *order = array_new(count, sizeof *order);
    uint32_t *next = array_new(count, sizeof *next); /* the position of a path's next callee */
    if (!order || !next) {
        free(order);
        free(next);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        if (paths[i].parent != CUBE_NONE)
            next[paths[i].parent]++;
    for (uint32_t i = 0, used = 0; i < count; i++) {
        const uint32_t callees = next[i];
        order[paths[i].parent == CUBE_NONE ? used++ : next[paths[i].parent]++] = i;
        next[i] = used;
        used += callees;
    }
    free(next);
    return order;
}

/* Sets the byte order, and says how many rows there are. False if the index is malformed. */
static bool parse_header(struct str index, size_t paths, struct number_type *type, size_t *rows)
{
    if (index.size < COUNT_AT || !str_starts(index, INDEX_MAGIC))
        return false;
    type->big_endian = index.data[BYTE_ORDER_AT] == 0;
    *rows = paths;
    if (unsigned_at(index.data + BYTE_ORDER_AT, WORD, type->big_endian) != 1)
        return false;
    if (index.data[LAYOUT_AT] != LAYOUT_SPARSE || index.size < POSITIONS_AT)
        return index.data[LAYOUT_AT] == LAYOUT_DENSE;
    *rows = unsigned_at(index.data + COUNT_AT, WORD, type->big_endian);
    return *rows <= (index.size - POSITIONS_AT) / WORD;
}

/* Adds the rows that the index lists. 1 if it is sound; else 0 or an error. */
static int list_rows(struct indexing *indexing, struct stored_metric *metric,
                     struct tar_member data, struct error *err)
{
    struct cube_values *values = indexing->values;
    const struct str index = buf_str(&indexing->index);
    const size_t paths = values->cube->paths.count;
    size_t rows;
    if (!parse_header(index, paths, &metric->type, &rows))
        return 0;
    const bool dense = index.data[LAYOUT_AT] == LAYOUT_DENSE;
    if (dense && rows > data.size)
        return 0;
    for (size_t i = 0; i < rows; i++) {
        const uint64_t position = dense ? i
                                        : unsigned_at(index.data + POSITIONS_AT + i * WORD, WORD,
                                                      metric->type.big_endian);
        if (position >= paths)
            return 0;
        const uint32_t path =
            metric->inclusive ? indexing->inclusive_order[position] : (uint32_t)position;
        if (!ARRAY_PUSH(&values->rows, (struct cube_row){LOST_ROW, path, CUBE_NONE, CUBE_NONE}))
            return FAIL_MEMORY(err);
    }
    return 1;
}

static int read_index(struct indexing *indexing, struct tar_member member, struct error *err)
{
    const struct cube_values *values = indexing->values;
    const size_t size = (size_t)MIN(member.size, POSITIONS_AT + values->cube->paths.count * WORD);
    indexing->index.size = 0;
    char *room = buf_room(&indexing->index, size);
    if (!room)
        return FAIL_MEMORY(err);
    indexing->index.size = size;
    return input_read(&values->env->files, values->cube->input, room, size, member.offset, err);
}

static int by_path(const void *left, const void *right)
{
    return COMPARE(((const struct cube_row *)left)->path, ((const struct cube_row *)right)->path);
}

/* False if a path has two rows. */
static bool sort_rows(struct cube_row *rows, size_t count)
{
    array_sort(rows, count, sizeof *rows, by_path);
    for (size_t i = 1; i < count; i++)
        if (rows[i].path == rows[i - 1].path)
            return false;
    return true;
}

/* Adds the metric if it has rows. 1 if its index is sound; else 0 or an error. */
static int add_rows(struct indexing *indexing, struct stored_metric metric, struct tar_member index,
                    struct tar_member data, struct error *err)
{
    struct cube_values *values = indexing->values;
    const int sound = read_index(indexing, index, err) < 0
                          ? error_code(err)
                          : list_rows(indexing, &metric, data, err);
    if (sound <= 0 || values->rows.count == metric.first)
        return sound;
    if (cube_place_rows(values, &metric, data, err) < 0)
        return error_code(err);
    metric.end = values->rows.count;
    if (!sort_rows(&values->rows.items[metric.first], metric.end - metric.first))
        return 0;
    return metric.end == metric.first || ARRAY_PUSH(&values->metrics, metric) ? 1
                                                                              : FAIL_MEMORY(err);
}

static int add_metric(struct indexing *indexing, const struct cube_metric *definition,
                      struct error *err)
{
    struct cube_values *values = indexing->values;
    const struct cube *cube = values->cube;
    const struct tar_member *index =
        cube_archive_find(&cube->archive, definition->id, METRIC_INDEX);
    const struct tar_member *data = cube_archive_find(&cube->archive, definition->id, METRIC_DATA);
    const struct stored_metric metric = {definition, number_type_of(definition->data_type),
                                         .inclusive = str_is(definition->type, "INCLUSIVE"),
                                         .first = values->rows.count, .columns = cube->columns};
    if ((!index && !data) || metric.type.kind == NUMBER_EXTREME)
        return 0;
    if (metric.type.kind == NUMBER_UNKNOWN) {
        problems_add(values->problems, SEVERITY_NOTE, cube->input->path, NOWHERE,
                     "the metric '%s' is left out: values of the type '%s' cannot be added up",
                     definition->name.data, definition->data_type.data);
        return 0;
    }
    if (!index || !data) {
        cube_blame_metric(values, definition, NOWHERE,
                          "is left out: it lacks its index or its data");
        return 0;
    }
    const int sound = add_rows(indexing, metric, *index, *data, err);
    if (sound)
        return MIN(sound, 0);
    values->rows.count = metric.first;
    cube_blame_metric(values, definition, AT_BYTE(index->offset),
                      "is left out: its index is malformed, or does not fit the call tree");
    return 0;
}

/* Two of one name would be added up, and two of one id would have the same values. */
static int add_distinct_metrics(struct indexing *indexing, struct error *err)
{
    const struct cube *cube = indexing->values->cube;
    struct strtab names = {0};
    struct map ids = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < cube->metrics.count; i++) {
        const struct cube_metric *metric = &cube->metrics.items[i];
        const size_t known = strtab_count(&names) + ids.count;
        if (strtab_add(&names, metric->name) == STRTAB_NONE || !map_put(&ids, metric->id))
            result = FAIL_MEMORY(err);
        else if (strtab_count(&names) + ids.count == known + 2)
            result = add_metric(indexing, metric, err);
        else
            cube_blame_metric(indexing->values, metric, NOWHERE,
                              "is left out: an earlier one has its name or its id");
    }
    strtab_release(&names);
    map_release(&ids);
    return result;
}

/* CUBE_NONE if the metric, which may be NULL, has none for this path. */
static uint32_t row_of(const struct cube_values *values, const struct stored_metric *metric,
                       uint32_t path)
{
    if (!metric)
        return CUBE_NONE;
    const struct cube_row *rows = &values->rows.items[metric->first];
    const size_t count = metric->end - metric->first;
    size_t at;
    BISECT(at, count, rows[at].path < path);
    return at < count && rows[at].path == path ? (uint32_t)(metric->first + at) : CUBE_NONE;
}

static void link_rows(struct cube_values *values)
{
    const struct stored_metric *visits = NULL;
    for (size_t m = 0; m < values->metrics.count; m++)
        if (str_is(values->metrics.items[m].definition->name, "visits"))
            visits = &values->metrics.items[m];
    values->has_visits = visits != NULL;
    for (size_t m = 0; m < values->metrics.count; m++) {
        const struct stored_metric *metric = &values->metrics.items[m];
        for (size_t i = metric->first; i < metric->end; i++) {
            struct cube_row *row = &values->rows.items[i];
            row->caller = row_of(values, metric, values->cube->paths.items[row->path].parent);
            row->visits = row_of(values, visits, row->path);
        }
    }
}

int cube_values_open(struct cube_values *values, struct error *err)
{
    values->inflatable = BOMB_FLOOR + BOMB_RATIO * values->cube->input->size;
    struct indexing indexing = {values, order_inclusively(values->cube)};
    const int result =
        indexing.inclusive_order ? add_distinct_metrics(&indexing, err) : FAIL_MEMORY(err);
    free(indexing.inclusive_order);
    buf_release(&indexing.index);
    if (result == 0)
        link_rows(values);
    return result;
}
