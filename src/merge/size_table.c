#include "merge/size_table.h"

#include "base/hash.h"

#include <assert.h>

struct row {
    uint64_t check;                      /* covers the bytes and the context, up to its span */
    uint64_t through[MOST_SIZE_COLUMNS]; /* the bytes of its span and of the rows before it */
};

struct size_table size_table_new(const struct merge_plan *plan, size_t source, size_t first)
{
    return (struct size_table){plan, &plan->sources[source], first, PAGED_ARRAY(struct row)};
}

/* The row of the span before `span`; zeros at the table's start. */
static struct row row_before(const struct size_table *table, size_t span)
{
    assert(span >= table->first && span <= size_table_end(table));
    struct row row = {0};
    if (span > table->first && !paged_get(&table->rows, span - table->first - 1, &row))
        stream_set_damaged(table->source->stream);
    return row;
}

uint64_t size_table_before(const struct size_table *table, size_t span)
{
    return row_before(table, span).through[table->plan->column];
}

static uint64_t check_of(const struct size_table *table, size_t index)
{
    const struct merge_plan *plan = table->plan;
    const struct span span = stream_span(table->source->stream, index);
    const struct source_span input = {table->source, index, &span};
    return plan->slot ? hash_u64(span.hash, plan->ops->context_hash(plan->view, &input)) : 0;
}

static int add_row(struct size_table *table, uint64_t check,
                   const uint64_t sizes[MOST_SIZE_COLUMNS], struct cache_draft *draft,
                   struct error *err)
{
    struct row row = row_before(table, size_table_end(table));
    row.check = check;
    for (size_t i = 0; i < MOST_SIZE_COLUMNS; i++)
        row.through[i] += sizes[i];
    return paged_append(&table->rows, &row) ? paged_spill(&table->rows, draft, err)
                                            : FAIL_MEMORY(err);
}

int size_table_append(struct size_table *table, const uint64_t sizes[MOST_SIZE_COLUMNS],
                      struct cache_draft *draft, struct error *err)
{
    return add_row(table, check_of(table, size_table_end(table)), sizes, draft, err);
}

int size_table_extend(struct size_table *table, const struct size_table *from,
                      struct cache_draft *draft, struct error *err)
{
    for (size_t span = size_table_end(table); span >= from->first && span < size_table_end(from);
         span++) {
        const struct row before = row_before(from, span), row = row_before(from, span + 1);
        uint64_t sizes[MOST_SIZE_COLUMNS];
        for (size_t i = 0; i < MOST_SIZE_COLUMNS; i++)
            sizes[i] = row.through[i] - before.through[i];
        if (add_row(table, row.check, sizes, draft, err) < 0)
            return error_code(err);
    }
    return 0;
}

uint64_t size_table_key(const struct size_table *table)
{
    return check_of(table, 0);
}

static bool holds(const struct size_table *table, size_t row)
{
    const size_t span = table->first + row;
    return row_before(table, span + 1).check == check_of(table, span);
}

void size_table_unpack(struct size_table *table, struct unpacker *in, struct held_file *file)
{
    const size_t span_count = table->source->stream->span_count;
    paged_unpack(&table->rows, in, file);
    const uint64_t first = unpack_u64(in);
    table->first = MIN(first, span_count);
    const size_t most = in->failed ? 0 : MIN(table->rows.count, span_count - table->first);
    size_t valid = most;
    if (most && !holds(table, most - 1))
        BISECT(valid, most - 1, holds(table, valid));
    paged_truncate(&table->rows, valid);
}

void size_table_pack(struct size_table *table, uint64_t key, struct bundle_writer *writer)
{
    const size_t begun = bundle_begin_entry(writer, key, 1);
    paged_pack(&table->rows, &writer->draft, &writer->record);
    pack_u64(&writer->record, table->first);
    bundle_end_entry(writer, begun);
}
