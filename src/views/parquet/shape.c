#include "views/parquet/shape.h"

#include "base/escape.h"

#include <assert.h>
#include <stdlib.h>

enum {
    ROWS_AT_ONCE = 512 /* so few stay in the first-level cache while each column is visited */
};

#define GATHER(type)                                                                               \
    for (const char *row = rows.data; row != end; row += step) {                                   \
        type value;                                                                                \
        memcpy(&value, row + field.offset, sizeof value);                                          \
        out[count] = value;                                                                        \
        count += !field.nullable || !row_is_null(row, column);                                     \
    }

size_t column_values(const struct parquet_schema *schema, size_t column, struct str rows,
                     int64_t *out)
{
    const struct row_field field = schema->fields[column];
    const char *const end = rows.data + rows.size;
    const size_t step = schema->row_size;
    size_t count = 0;
    assert(rows.size % step == 0);
    if (field.storage == FIELD_U16)
        GATHER(uint16_t)
    else if (field.storage == FIELD_U32)
        GATHER(uint32_t)
    else if (field.storage == FIELD_I32)
        GATHER(int32_t)
    else
        GATHER(int64_t)
    return count;
}

static void add_integers(struct column_shape *shape, const int64_t *values, size_t count)
{
    int64_t min = shape->present ? shape->min : values[0];
    int64_t max = shape->present ? shape->max : values[0];
    for (size_t i = 0; i < count; i++) {
        min = MIN(min, values[i]);
        max = MAX(max, values[i]);
    }
    shape->min = min;
    shape->max = max;
}

static int add_texts(struct shape_counter *counter, size_t column, const int64_t *ids, size_t count,
                     struct error *err)
{
    const struct dictionary *dictionary = &counter->table->dictionaries[column];
    struct column_shape *shape = &counter->shape.columns[column];
    if (!counter->seen[column])
        counter->seen[column] = array_new(dictionary->count, sizeof(bool));
    bool *const seen = counter->seen[column];
    if (!seen)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++) {
        assert((uint64_t)ids[i] < dictionary->count);
        if (seen[ids[i]])
            continue;
        seen[ids[i]] = true;
        counter->scratch.size = 0;
        escape_utf8(&counter->scratch, dictionary->strings[ids[i]]);
        shape->distinct++;
        shape->text_bytes += counter->scratch.size;
    }
    return buf_check(&counter->scratch, err);
}

/* The columns that are null in every row. */
static unsigned empty_columns(struct str rows, size_t row_size)
{
    uint16_t all = UINT16_MAX, nulls;
    for (size_t at = 0; at < rows.size; at += row_size) {
        memcpy(&nulls, rows.data + at, sizeof nulls);
        all &= nulls;
    }
    return all;
}

static int add_some(struct shape_counter *counter, struct str rows, struct error *err)
{
    const struct parquet_schema *schema = counter->table->schema;
    const unsigned empty = empty_columns(rows, schema->row_size);
    int64_t values[ROWS_AT_ONCE];
    for (size_t column = 0; column < schema->column_count; column++) {
        const size_t count = empty >> column & 1 ? 0 : column_values(schema, column, rows, values);
        const enum column_type type = schema->columns[column].type;
        if (count == 0)
            continue;
        if (type == COLUMN_TEXT && add_texts(counter, column, values, count, err) < 0)
            return error_code(err);
        if (type != COLUMN_TEXT && type != COLUMN_REAL)
            add_integers(&counter->shape.columns[column], values, count);
        counter->shape.columns[column].present += count;
    }
    counter->shape.rows += rows.size / schema->row_size;
    return 0;
}

int shape_add(struct shape_counter *counter, struct str rows, struct error *err)
{
    const size_t most = ROWS_AT_ONCE * counter->table->schema->row_size;
    for (size_t at = 0; at < rows.size; at += most)
        if (add_some(counter, (struct str){rows.data + at, MIN(most, rows.size - at)}, err) < 0)
            return error_code(err);
    return 0;
}

void shape_counter_release(struct shape_counter *counter)
{
    for (size_t column = 0; column < MOST_PARQUET_COLUMNS; column++)
        free(counter->seen[column]);
    buf_release(&counter->scratch);
}
