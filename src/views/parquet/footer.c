/* The field numbers are those of parquet.thrift. */
#include "views/parquet/footer.h"

#include "views/parquet/chunk.h"
#include "views/parquet/thrift.h"

#include <endian.h>

enum physical_type {
    TYPE_INT64 = 2,
    TYPE_DOUBLE = 5,
    TYPE_BYTES = 6
};

struct footer {
    const struct parquet_schema *schema;
    struct thrift thrift;
    uint64_t offset; /* of the next chunk */
    uint64_t largest_page;
    struct buf scratch;
};

static enum physical_type type_of(const struct column *column)
{
    return column->type == COLUMN_TEXT   ? TYPE_BYTES
           : column->type == COLUMN_REAL ? TYPE_DOUBLE
                                         : TYPE_INT64;
}

/* A union whose first member, an empty struct, is chosen. */
static void write_first_choice(struct thrift *thrift, unsigned field)
{
    thrift_begin(thrift, field);
    thrift_begin(thrift, 1);
    thrift_end(thrift);
    thrift_end(thrift);
}

static void write_schema(struct thrift *thrift, const struct parquet_schema *schema)
{
    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_bytes(thrift, 4, STR("schema"));
    thrift_i32(thrift, 5, (int64_t)schema->column_count);
    thrift_end(thrift);
    for (size_t i = 0; i < schema->column_count; i++) {
        thrift_begin(thrift, THRIFT_ELEMENT);
        thrift_i32(thrift, 1, type_of(&schema->columns[i]));
        thrift_i32(thrift, 3, schema->fields[i].nullable);
        thrift_bytes(thrift, 4, str_of(schema->columns[i].name));
        if (schema->columns[i].type == COLUMN_TEXT) { /* UTF-8, said in the old way and the new */
            thrift_i32(thrift, 6, 0);
            write_first_choice(thrift, 10);
        }
        thrift_end(thrift);
    }
}

static void write_bound(struct thrift *thrift, unsigned field, int64_t bound)
{
    const uint64_t bytes = htole64((uint64_t)bound);
    thrift_bytes(thrift, field, (struct str){(const char *)&bytes, sizeof bytes});
}

static void write_statistics(struct thrift *thrift, const struct group_shape *group, size_t column,
                             enum physical_type type)
{
    const struct column_shape *shape = &group->columns[column];
    thrift_begin(thrift, 12);
    thrift_i64(thrift, 3, (int64_t)(group->rows - shape->present));
    if (type == TYPE_INT64 && shape->present) {
        write_bound(thrift, 5, shape->max);
        write_bound(thrift, 6, shape->min);
    }
    thrift_end(thrift);
}

static void write_chunk(struct footer *footer, const struct group_shape *group, size_t index)
{
    struct thrift *thrift = &footer->thrift;
    const struct column *column = &footer->schema->columns[index];
    const struct chunk_layout layout =
        chunk_lay_out(footer->schema, group, index, &footer->scratch);
    const uint64_t size = layout.dictionary_size + layout.data_size;
    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_i64(thrift, 2, 0); /* unused, but required */
    thrift_begin(thrift, 3);
    thrift_i32(thrift, 1, type_of(column));
    thrift_list(thrift, 2, THRIFT_I32, layout.dictionary_size ? 3 : 2);
    thrift_i32(thrift, THRIFT_ELEMENT, ENCODING_RLE);
    thrift_i32(thrift, THRIFT_ELEMENT, layout.encoding);
    if (layout.dictionary_size)
        thrift_i32(thrift, THRIFT_ELEMENT, ENCODING_PLAIN);
    thrift_list(thrift, 3, THRIFT_BYTES, 1);
    thrift_bytes(thrift, THRIFT_ELEMENT, str_of(column->name));
    thrift_i32(thrift, 4, 0); /* no compression */
    thrift_i64(thrift, 5, (int64_t)group->rows);
    thrift_i64(thrift, 6, (int64_t)size);
    thrift_i64(thrift, 7, (int64_t)size);
    thrift_i64(thrift, 9, (int64_t)(footer->offset + layout.dictionary_size));
    if (layout.dictionary_size)
        thrift_i64(thrift, 11, (int64_t)footer->offset);
    write_statistics(thrift, group, index, type_of(column));
    thrift_end(thrift);
    thrift_end(thrift);
    footer->offset += size;
    footer->largest_page = MAX(footer->largest_page, MAX(layout.dictionary_size, layout.data_size));
}

/* Returns its size. */
static uint64_t write_group(struct footer *footer, const struct group_shape *group)
{
    const uint64_t start = footer->offset;
    thrift_begin(&footer->thrift, THRIFT_ELEMENT);
    thrift_list(&footer->thrift, 1, THRIFT_STRUCT, footer->schema->column_count);
    for (size_t i = 0; i < footer->schema->column_count; i++)
        write_chunk(footer, group, i);
    thrift_i64(&footer->thrift, 2, (int64_t)(footer->offset - start));
    thrift_i64(&footer->thrift, 3, (int64_t)group->rows);
    thrift_end(&footer->thrift);
    return footer->offset - start;
}

int footer_write(const struct parquet_schema *schema, const struct group_shape *groups,
                 size_t count, uint64_t *sizes, struct buf *out, struct error *err)
{
    struct footer footer = {schema, {out}, strlen(PARQUET_MAGIC)};
    struct thrift *thrift = &footer.thrift;
    const size_t start = out->size;
    uint64_t rows = 0;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        rows += groups[i].rows;
        listed += groups[i].rows != 0;
    }
    thrift_i32(thrift, 1, 1); /* the version */
    thrift_list(thrift, 2, THRIFT_STRUCT, schema->column_count + 1);
    write_schema(thrift, schema);
    thrift_i64(thrift, 3, (int64_t)rows);
    thrift_list(thrift, 4, THRIFT_STRUCT, listed);
    for (size_t i = 0; i < count; i++)
        sizes[i] = groups[i].rows ? write_group(&footer, &groups[i]) : 0;
    thrift_bytes(thrift, 6, STR("rankfs"));
    /* Each column is ordered as its type is. Without that, pyarrow ignores the statistics. */
    thrift_list(thrift, 7, THRIFT_STRUCT, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++)
        write_first_choice(thrift, THRIFT_ELEMENT);
    thrift_end(thrift);

    const size_t size = out->size - start;
    const uint32_t stated = htole32((uint32_t)size);
    buf_add(out, &stated, sizeof stated);
    buf_text(out, PARQUET_MAGIC);
    out->failed |= footer.scratch.failed;
    buf_release(&footer.scratch);
    if (MAX(footer.largest_page, size) > INT32_MAX)
        return FAIL(err, EFBIG,
                    "a page of Parquet would exceed 2 GiB; select fewer ranks or less time");
    return buf_check(out, err);
}
