/*
 * A merge as a Parquet file that is computed on read. Each block of the merge is a row group. One
 * cached pass counts the shape of each, without merging; the footer and every offset follow from
 * those, so a query makes only the groups that it reads.
 */
#ifndef RANKFS_VIEWS_PARQUET_FILE_H
#define RANKFS_VIEWS_PARQUET_FILE_H

#include "merge/merge.h"
#include "views/parquet/schema.h"

/*
 * The plan renders records as the table's rows, and its footer may hold more rows. Its slot is
 * where the shapes are kept, and needs a context_hash. The table's strings must live as long as
 * the plan's view. Takes over all that the plan owns, also on failure.
 */
struct content *parquet_open(struct merge_plan *plan, const struct parquet_table *table,
                             struct error *err);

#endif
