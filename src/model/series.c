#include "model/series.h"

#include <stdlib.h>

struct __attribute__((packed)) cell_head {
    double value;
    uint32_t size;
    uint16_t column;
    uint8_t is_number;
};

_Static_assert(MOST_SERIES_COLUMNS <= UINT16_MAX, "a column's number fits");

void series_cell_pack(const struct series_cell *cell, struct buf *cells)
{
    const struct cell_head head = {cell->value, (uint32_t)cell->text.size, (uint16_t)cell->column,
                                   cell->is_number};
    buf_add(cells, &head, sizeof head);
    buf_str_add(cells, cell->text);
}

void series_row_pack(const struct series_row *row, struct buf *out)
{
    pack_u64(out, (uint64_t)row->key);
    buf_add(out, &row->at, sizeof row->at);
    pack_bytes(out, row->cells.data, row->cells.size);
}

bool series_row_take(struct str *records, struct series_row *row)
{
    struct unpacker in = {*records};
    row->key = (int64_t)unpack_u64(&in);
    unpack(&in, &row->at, sizeof row->at);
    row->cells = unpack_bytes(&in);
    *records = in.rest;
    return !in.failed;
}

bool series_cell_take(const struct series_worker *worker, struct str *cells,
                      struct series_cell *cell)
{
    struct cell_head head;
    while (cells->size >= sizeof head) {
        memcpy(&head, cells->data, sizeof head);
        if (cells->size - sizeof head < head.size ||
            (worker && head.column >= worker->places.count))
            return false;
        *cell = (struct series_cell){worker ? worker->places.items[head.column] : head.column,
                                     head.is_number != 0,
                                     head.value,
                                     {cells->data + sizeof head, head.size}};
        *cells = str_from(*cells, sizeof head + head.size);
        if (cell->column != NO_COLUMN)
            return true;
    }
    return false;
}

int series_each_row(struct env *env, const struct series_worker *worker, series_visitor *visit,
                    void *arg, struct error *err)
{
    struct span_reader reader = {env, worker->stream, worker->stream->span_count};
    int result = 0;
    for (size_t i = 0; result == 0 && i < reader.end; i++) {
        const char *bytes = span_read(&reader, i, err);
        struct str records = {bytes, reader.span.length};
        result = bytes ? 0 : error_code(err);
        for (struct series_row row; result == 0 && series_row_take(&records, &row);)
            result = visit(arg, worker, &row, err);
    }
    span_reader_release(&reader);
    return result;
}

void series_release(struct series *series)
{
    for (size_t i = 0; i < series->worker_count; i++)
        free(series->workers[i].places.items);
    free(series->workers);
    free(series->columns.items);
    strtab_release(&series->names);
    problems_release(&series->problems);
}
