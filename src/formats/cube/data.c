/* Where the rows of a metric lie in its N.data, which is plain or has a zlib stream for each. */
#include "formats/cube/values.h"

#include <stdlib.h>
#include <zlib.h>

#define PLAIN_MAGIC "CUBEX.DATA"
#define COMPRESSED_MAGIC "ZCUBEX.DATA"

enum {
    FIELD = 8,
    PLAIN_HEADER = sizeof PLAIN_MAGIC - 1,
    COMPRESSED_HEADER = sizeof COMPRESSED_MAGIC - 1 + FIELD, /* ends with the number of entries */
    ENTRY = 3 * FIELD /* the offset if it were plain, that among the streams, and the size */
};

static void leave_out(struct cube_values *values, const struct stored_metric *metric,
                      struct tar_member data, const char *why)
{
    cube_blame_metric(values, metric->definition, AT_BYTE(data.offset), why);
    values->rows.count = metric->first;
}

static void place_plain(struct cube_values *values, struct stored_metric *metric,
                        struct tar_member data)
{
    const uint64_t size = data.size - PLAIN_HEADER, rows = values->rows.count - metric->first;
    if (!metric->columns && !data.cut)
        metric->columns = size / rows / metric->type.size;
    const uint64_t row_size = (uint64_t)metric->columns * metric->type.size;
    if (!row_size || (!data.cut && (size % row_size || size / row_size != rows))) {
        leave_out(values, metric, data,
                  "is left out: the size of its data does not fit its index and the locations");
        return;
    }
    values->rows.count = metric->first + MIN(rows, size / row_size);
    for (size_t i = metric->first; i < values->rows.count; i++)
        values->rows.items[i].offset = data.offset + PLAIN_HEADER + (i - metric->first) * row_size;
}

struct inflating {
    struct cube_values *values;
    const struct stored_metric *metric;
    struct tar_member streams;
    char *row;
    size_t row_size;
};

/* Sets the row's offset, unless its stream is damaged. */
static int inflate_row(const struct inflating *inflating, uint64_t offset, uint64_t size,
                       struct cube_row *row, struct error *err)
{
    struct cube_values *values = inflating->values;
    if (offset > inflating->streams.size || size > inflating->streams.size - offset ||
        size > 2 * compressBound(inflating->row_size))
        return 0;
    values->bytes.size = 0;
    char *stream = buf_room(&values->bytes, size);
    if (!stream)
        return FAIL_MEMORY(err);
    if (input_read(&values->env->files, values->cube->input, stream, size,
                   inflating->streams.offset + offset, err) < 0)
        return error_code(err);
    uLongf made = inflating->row_size;
    const int status = uncompress((Bytef *)inflating->row, &made, (const Bytef *)stream, size);
    if (status == Z_MEM_ERROR)
        return FAIL_MEMORY(err);
    if (status != Z_OK || made != inflating->row_size)
        return 0;
    row->offset = scratch_size(&values->inflated);
    return scratch_add(&values->inflated, inflating->row, made, err);
}

static int inflate_rows(const struct inflating *inflating, struct str entries, struct error *err)
{
    struct cube_values *values = inflating->values;
    const struct stored_metric *metric = inflating->metric;
    size_t next = metric->first, sound = 0;
    for (; entries.size && next < values->rows.count; entries = str_from(entries, ENTRY)) {
        const char *fields = entries.data + FIELD;
        const uint64_t offset = unsigned_at(fields, FIELD, metric->type.big_endian);
        const uint64_t size = unsigned_at(fields + FIELD, FIELD, metric->type.big_endian);
        if (!size)
            continue;
        struct cube_row *row = &values->rows.items[next++];
        if (inflate_row(inflating, offset, size, row, err) < 0 ||
            pool_check(values->env->cpus, err) < 0)
            return error_code(err);
        sound += row->offset != LOST_ROW;
    }
    if (sound < values->rows.count - metric->first)
        cube_blame_metric(values, metric->definition, AT_BYTE(inflating->streams.offset),
                          "has damaged zlib data; those call paths are left out of it");
    return 0;
}

static int place_compressed(struct cube_values *values, struct stored_metric *metric,
                            struct tar_member data, uint64_t entries, struct error *err)
{
    const size_t rows = values->rows.count - metric->first;
    const size_t row_size = metric->columns * metric->type.size;
    if (!row_size || entries > (data.size - COMPRESSED_HEADER) / ENTRY) {
        leave_out(values, metric, data, "is left out: its compressed rows cannot be told apart");
        return 0;
    }
    if (rows > values->inflatable / row_size) {
        leave_out(values, metric, data, "is left out: it inflates past the limit against bombs");
        return 0;
    }
    values->inflatable -= rows * row_size;
    metric->compressed = true;
    const size_t table_size = entries * ENTRY, before = COMPRESSED_HEADER + table_size;
    char *memory = malloc(table_size + row_size);
    if (!memory)
        return FAIL_MEMORY(err);
    const struct inflating inflating = {
        values, metric, {data.offset + before, data.size - before}, memory + table_size, row_size};
    int result = input_read(&values->env->files, values->cube->input, memory, table_size,
                            data.offset + COMPRESSED_HEADER, err);
    if (result == 0)
        result = inflate_rows(&inflating, (struct str){memory, table_size}, err);
    free(memory);
    return result;
}

int cube_place_rows(struct cube_values *values, struct stored_metric *metric,
                    struct tar_member data, struct error *err)
{
    assert(metric->first < values->rows.count);
    char bytes[COMPRESSED_HEADER];
    struct str head = {bytes, (size_t)MIN(data.size, sizeof bytes)};
    if (input_read(&values->env->files, values->cube->input, bytes, head.size, data.offset, err) <
        0)
        return error_code(err);
    if (head.size == COMPRESSED_HEADER && str_take(&head, COMPRESSED_MAGIC))
        return place_compressed(values, metric, data,
                                unsigned_at(head.data, FIELD, metric->type.big_endian), err);
    if (str_starts(head, PLAIN_MAGIC))
        place_plain(values, metric, data);
    else
        leave_out(values, metric, data, "is left out: its data does not start with " PLAIN_MAGIC);
    return 0;
}
