#include "views/parquet/chunk.h"

#include "base/escape.h"
#include "base/varint.h"
#include "views/parquet/thrift.h"

#include <endian.h>
#include <stdlib.h>

enum {
    PAGE_DATA = 0,
    PAGE_DICTIONARY = 2,
    DELTA_BLOCK = 128,
    /* The block's length, 1 for its parts, and the first value, padded as its size is not known. */
    DELTA_HEADER = 2 + 1 + LONGEST_VARINT,
    SLACK = 64 /* for a body's few small headers, and the bit writer's last word */
};

/* Packs numbers of any width, the lowest bit first. */
struct bit_writer {
    char *out;
    uint64_t pending;
    unsigned filled;
};

static inline void put_bits(struct bit_writer *bits, uint64_t value, unsigned width)
{
    bits->pending |= value << bits->filled;
    if (bits->filled + width >= 64) {
        const uint64_t word = htole64(bits->pending);
        bits->out = mempcpy(bits->out, &word, sizeof word);
        bits->pending = bits->filled ? value >> (64 - bits->filled) : 0;
    }
    bits->filled = (bits->filled + width) % 64;
}

/* Pads what was written at `start` with zeros to `size` bytes, and returns their end. */
static char *end_bits(struct bit_writer *bits, char *start, size_t size)
{
    const uint64_t word = htole64(bits->pending);
    char *const end = mempcpy(bits->out, &word, sizeof word);
    if (end < start + size)
        memset(end, 0, (size_t)(start + size - end));
    return start + size;
}

static uint64_t divide_up(uint64_t count, uint64_t unit)
{
    return count / unit + (count % unit != 0);
}

/* The header and the bytes of one run of `count` packed numbers. */
static uint64_t packed_size(uint64_t count, unsigned width)
{
    return varint_size(divide_up(count, 8) << 1 | 1) + divide_up(count, 8) * width;
}

/* All that was decided about a chunk. */
struct chunk_plan {
    enum encoding encoding;
    unsigned width;
    int64_t least_delta;
    uint64_t dictionary_size, levels_size, values_size; /* the last two make the data page */
};

static void plan_deltas(struct chunk_plan *plan, const struct column_shape *shape)
{
    /* Differences lie within plus or minus the range. Beyond 62 bits, plain values are less. */
    const uint64_t range = (uint64_t)shape->max - (uint64_t)shape->min;
    if (bit_width(range) > 62)
        return;
    const unsigned width = bit_width(2 * range);
    const uint64_t block = varint_size(zigzag(-(int64_t)range)) + 1 + DELTA_BLOCK / 8 * width;
    const uint64_t size = DELTA_HEADER + varint_size(shape->present) +
                          divide_up(shape->present - 1, DELTA_BLOCK) * block;
    if (size >= plan->values_size)
        return;
    plan->encoding = ENCODING_DELTA;
    plan->width = width;
    plan->least_delta = -(int64_t)range;
    plan->values_size = size;
}

static bool has_mixed_levels(const struct group_shape *group, size_t column)
{
    return group->columns[column].present && group->columns[column].present != group->rows;
}

static struct chunk_plan plan_chunk(const struct parquet_schema *schema,
                                    const struct group_shape *group, size_t column)
{
    const struct column_shape *shape = &group->columns[column];
    const enum column_type type = schema->columns[column].type;
    struct chunk_plan plan = {ENCODING_PLAIN, .values_size = shape->present * sizeof(int64_t)};
    if (schema->fields[column].nullable)
        plan.levels_size = sizeof(uint32_t) + (has_mixed_levels(group, column)
                                                   ? packed_size(group->rows, 1)
                                                   : varint_size(group->rows << 1) + 1);
    if (shape->present && type == COLUMN_TEXT) {
        plan.encoding = ENCODING_DICTIONARY;
        plan.width = MAX(bit_width((uint32_t)(shape->distinct - 1)), 1);
        plan.dictionary_size = shape->distinct * sizeof(uint32_t) + shape->text_bytes;
        plan.values_size = 1 + packed_size(shape->present, plan.width);
    } else if (shape->present && type != COLUMN_REAL) {
        plan_deltas(&plan, shape);
    }
    return plan;
}

static void write_page_header(struct buf *out, int kind, uint64_t size, uint64_t count,
                              enum encoding encoding)
{
    struct thrift thrift = {out};
    thrift_i32(&thrift, 1, kind);
    thrift_i32(&thrift, 2, (int64_t)size);
    thrift_i32(&thrift, 3, (int64_t)size); /* the same when compressed */
    thrift_begin(&thrift, kind == PAGE_DATA ? 5 : 7);
    thrift_i32(&thrift, 1, (int64_t)count);
    thrift_i32(&thrift, 2, encoding);
    if (kind == PAGE_DATA) { /* the encodings of the two kinds of level */
        thrift_i32(&thrift, 3, ENCODING_RLE);
        thrift_i32(&thrift, 4, ENCODING_RLE);
    }
    thrift_end(&thrift);
    thrift_end(&thrift);
}

struct chunk_layout chunk_lay_out(const struct parquet_schema *schema,
                                  const struct group_shape *group, size_t column,
                                  struct buf *scratch)
{
    const struct chunk_plan plan = plan_chunk(schema, group, column);
    struct chunk_layout layout = {plan.encoding, 0, plan.levels_size + plan.values_size};
    scratch->size = 0;
    write_page_header(scratch, PAGE_DATA, layout.data_size, group->rows, plan.encoding);
    layout.data_size += scratch->size;
    if (plan.encoding == ENCODING_DICTIONARY) {
        scratch->size = 0;
        write_page_header(scratch, PAGE_DICTIONARY, plan.dictionary_size,
                          group->columns[column].distinct, ENCODING_PLAIN);
        layout.dictionary_size = scratch->size + plan.dictionary_size;
    }
    return layout;
}

/* Writes each string where it is first used, and replaces the `ids` by their places there. */
static void write_dictionary(const struct dictionary *dictionary, int64_t *ids, size_t count,
                             struct buf *out)
{
    uint32_t *places = array_new(dictionary->count, sizeof *places), used = 0; /* each + 1 */
    out->failed |= !places;
    for (size_t i = 0; !out->failed && i < count; i++) {
        if (!places[ids[i]]) {
            places[ids[i]] = ++used;
            uint32_t size = 0;
            buf_add(out, &size, sizeof size);
            const size_t start = out->size;
            escape_utf8(out, dictionary->strings[ids[i]]);
            size = htole32((uint32_t)(out->size - start));
            if (!out->failed)
                memcpy(out->data + start - sizeof size, &size, sizeof size);
        }
        ids[i] = places[ids[i]] - 1;
    }
    free(places);
}

static char *put_levels(char *out, const struct parquet_schema *schema,
                        const struct group_shape *group, size_t column, struct str rows)
{
    char *const start = out + sizeof(uint32_t);
    const size_t count = rows.size / schema->row_size;
    char *end;
    if (has_mixed_levels(group, column)) {
        char *const packed = put_varint(start, divide_up(count, 8) << 1 | 1);
        struct bit_writer bits = {packed};
        for (size_t at = 0; at < rows.size; at += schema->row_size)
            put_bits(&bits, !row_is_null(rows.data + at, column), 1);
        end = end_bits(&bits, packed, divide_up(count, 8));
    } else {
        end = put_varint(start, count << 1);
        *end++ = (char)(group->columns[column].present != 0);
    }
    const uint32_t size = htole32((uint32_t)(end - start));
    memcpy(out, &size, sizeof size);
    return end;
}

static char *put_indexes(char *out, const int64_t *indexes, size_t count, unsigned width)
{
    *out++ = (char)width;
    out = put_varint(out, divide_up(count, 8) << 1 | 1);
    struct bit_writer bits = {out};
    for (size_t i = 0; i < count; i++)
        put_bits(&bits, (uint64_t)indexes[i], width);
    return end_bits(&bits, out, divide_up(count, 8) * width);
}

static char *put_deltas(char *out, const int64_t *values, size_t count,
                        const struct chunk_plan *plan)
{
    const unsigned width = plan->width;
    const uint64_t least = (uint64_t)plan->least_delta;
    out = put_varint(put_varint(put_varint(out, DELTA_BLOCK), 1), count);
    out = put_padded_varint(out, zigzag(values[0]), LONGEST_VARINT);
    for (size_t first = 1; first < count; first += DELTA_BLOCK) {
        out = put_varint(out, zigzag(plan->least_delta));
        *out++ = (char)width;
        struct bit_writer bits = {out};
        for (size_t i = first; width && i < MIN(first + DELTA_BLOCK, count); i++)
            put_bits(&bits, (uint64_t)values[i] - (uint64_t)values[i - 1] - least, width);
        out = end_bits(&bits, out, (size_t)DELTA_BLOCK / 8 * width);
    }
    return out;
}

static char *put_values(char *out, const int64_t *values, size_t count,
                        const struct chunk_plan *plan)
{
    if (plan->encoding == ENCODING_DICTIONARY)
        return put_indexes(out, values, count, plan->width);
    if (plan->encoding == ENCODING_DELTA && count)
        return put_deltas(out, values, count, plan);
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = htole64((uint64_t)values[i]);
        out = mempcpy(out, &value, sizeof value);
    }
    return out;
}

static void write_chunk(const struct parquet_table *table, const struct group_shape *group,
                        size_t column, struct str rows, int64_t *values, struct buf *out)
{
    const struct parquet_schema *schema = table->schema;
    const struct chunk_plan plan = plan_chunk(schema, group, column);
    const size_t count =
        group->columns[column].present ? column_values(schema, column, rows, values) : 0;
    if (plan.encoding == ENCODING_DICTIONARY) {
        write_page_header(out, PAGE_DICTIONARY, plan.dictionary_size,
                          group->columns[column].distinct, ENCODING_PLAIN);
        write_dictionary(&table->dictionaries[column], values, count, out);
    }
    write_page_header(out, PAGE_DATA, plan.levels_size + plan.values_size, group->rows,
                      plan.encoding);
    const size_t value_bits = plan.encoding == ENCODING_PLAIN ? 64 : plan.width + 1;
    char *const start = buf_room(out, rows.size / schema->row_size / 8 +
                                          (count + DELTA_BLOCK) * value_bits / 8 + SLACK);
    if (!start || out->failed)
        return;
    char *const levels_end =
        schema->fields[column].nullable ? put_levels(start, schema, group, column, rows) : start;
    out->size += (size_t)(put_values(levels_end, values, count, &plan) - start);
}

int chunks_write(const struct parquet_table *table, const struct group_shape *group,
                 struct str rows, struct buf *out, struct error *err)
{
    if (rows.size == 0)
        return 0;
    int64_t *values = malloc(rows.size / table->schema->row_size * sizeof *values);
    if (!values)
        return FAIL_MEMORY(err);
    for (size_t column = 0; column < table->schema->column_count; column++)
        write_chunk(table, group, column, rows, values, out);
    free(values);
    return buf_check(out, err);
}
