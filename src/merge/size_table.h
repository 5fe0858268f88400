/*
 * How many bytes a range of one source's spans becomes, as running sums, in each column. Only for
 * spans that lie wholly in the window. The cache keeps these, so that a span is measured once for
 * all slices and for all versions of a growing run.
 */
#ifndef RANKFS_MERGE_SIZE_TABLE_H
#define RANKFS_MERGE_SIZE_TABLE_H

#include "index/bundle.h"
#include "index/paged.h"
#include "merge/cuts.h"

struct size_table {
    const struct merge_plan *plan;
    const struct merge_source *source;
    size_t first; /* the span of the first row */
    struct paged rows;
};

struct size_table size_table_new(const struct merge_plan *plan, size_t source, size_t first);

static inline size_t size_table_end(const struct size_table *table)
{
    return table->first + table->rows.count;
}

/* The bytes from its first span up to `span`. A failure sticks to the source's stream. */
uint64_t size_table_before(const struct size_table *table, size_t span);

/* Adds the next span. */
int size_table_append(struct size_table *table, const uint64_t sizes[MOST_SIZE_COLUMNS],
                      struct cache_draft *draft, struct error *err);
/* Adds spans for as long as `from` has the next one. */
int size_table_extend(struct size_table *table, const struct size_table *from,
                      struct cache_draft *draft, struct error *err);

/* The same for all versions of a source that has at least one span. */
uint64_t size_table_key(const struct size_table *table);
/* Fills an empty table with as much of an entry as still holds. */
void size_table_unpack(struct size_table *table, struct unpacker *in, struct held_file *file);
void size_table_pack(struct size_table *table, uint64_t key, struct bundle_writer *writer);

#endif
