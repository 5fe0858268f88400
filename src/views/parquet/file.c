#include "views/parquet/file.h"

#include "base/map.h"
#include "index/cache.h"
#include "merge/block.h"
#include "views/parquet/chunk.h"
#include "views/parquet/footer.h"

#include <stdlib.h>

enum {
    /* With fewer of both, they are counted faster than a file is written to the cache. */
    GROUPS_WORTH_KEEPING = 4,
    SOURCES_WORTH_KEEPING = 64
};

struct parquet_file {
    struct block_encoder encoder;
    struct parquet_table table;
    struct group_shape groups[]; /* one for each block, and one for the rows in the footer */
};

/* The pass that counts. */
struct counting {
    const struct merge_plan *plan;
    const struct cuts *cuts;
    struct parquet_file *file;
    uint64_t *checks; /* for each block, all that its shape depends on */
    ARRAY(size_t) due;
};

static int add_rows(void *counter, struct str rows, struct error *err)
{
    return shape_add(counter, rows, err);
}

static int count_group(void *arg, size_t step, struct error *err)
{
    const struct counting *counting = arg;
    const size_t block = counting->due.items[step];
    struct shape_counter counter = {&counting->file->table};
    const int result = visit_block(counting->plan, counting->cuts, block, add_rows, &counter, err);
    counting->file->groups[block] = counter.shape;
    shape_counter_release(&counter);
    return result;
}

/* Takes from the cache what still holds: of a run that has grown, all but the last groups. */
static int recall(struct counting *counting, size_t count, struct error *err)
{
    const size_t entry_size = sizeof(uint64_t) + sizeof(struct group_shape);
    struct buf kept = {0};
    struct map places = {0};
    cache_load(counting->plan->env->cache, counting->plan->slot, 0, &kept);
    for (size_t at = 0; at + entry_size <= kept.size; at += entry_size) {
        uint64_t check;
        memcpy(&check, kept.data + at, sizeof check);
        uint64_t *place = map_put(&places, check);
        if (place)
            *place = at + sizeof check;
    }
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        struct cut edges[2];
        result = cuts_around(counting->cuts, counting->plan, i, edges, err);
        counting->checks[i] = block_hash(counting->plan, edges);
        const uint64_t *place = map_find(&places, counting->checks[i]);
        if (place)
            memcpy(&counting->file->groups[i], kept.data + *place, sizeof(struct group_shape));
        else if (!ARRAY_PUSH(&counting->due, i))
            result = FAIL_MEMORY(err);
    }
    buf_release(&kept);
    map_release(&places);
    return result < 0 ? result : merge_plan_check(counting->plan, err);
}

static void keep(const struct counting *counting, size_t count)
{
    struct buf record = {0};
    for (size_t i = 0; i < count; i++) {
        pack_u64(&record, counting->checks[i]);
        buf_add(&record, &counting->file->groups[i], sizeof(struct group_shape));
    }
    cache_store(counting->plan->env->cache, counting->plan->slot, 0, &record);
    buf_release(&record);
}

static int count_groups(struct parquet_file *file, const struct merge_plan *plan,
                        const struct cuts *cuts, struct error *err)
{
    const size_t count = cuts->block_count;
    struct counting counting = {plan, cuts, file, array_new(count, sizeof *counting.checks)};
    int result = counting.checks ? recall(&counting, count, err) : FAIL_MEMORY(err);
    if (result == 0)
        result = pool_for(env_readers(plan->env), counting.due.count, count_group, &counting, err);
    if (result == 0 && counting.due.count &&
        (count >= GROUPS_WORTH_KEEPING || plan->source_count >= SOURCES_WORTH_KEEPING))
        keep(&counting, count);
    free(counting.checks);
    free(counting.due.items);
    return result;
}

/* Turns the rows in the plan's footer into the last group, and gives their shape. */
static int encode_last_rows(const struct parquet_table *table, struct buf *footer,
                            struct group_shape *shape, struct error *err)
{
    struct shape_counter counter = {table};
    struct buf rows = *footer;
    *footer = (struct buf){0};
    const bool encoded = buf_check(&rows, err) == 0 &&
                         shape_add(&counter, buf_str(&rows), err) == 0 &&
                         chunks_write(table, &counter.shape, buf_str(&rows), footer, err) == 0;
    *shape = counter.shape;
    shape_counter_release(&counter);
    buf_release(&rows);
    return encoded ? 0 : error_code(err);
}

static int encode_group(const struct block_encoder *encoder, size_t block, struct str rows,
                        struct buf *out, struct error *err)
{
    const struct parquet_file *file = (const struct parquet_file *)encoder;
    return chunks_write(&file->table, &file->groups[block], rows, out, err);
}

static int lay_out(struct parquet_file *file, struct merge_plan *plan, const struct cuts *cuts,
                   uint64_t *sizes, struct error *err)
{
    buf_text(&plan->header, PARQUET_MAGIC);
    if (count_groups(file, plan, cuts, err) < 0 ||
        encode_last_rows(&file->table, &plan->footer, &file->groups[cuts->block_count], err) < 0)
        return error_code(err);
    return footer_write(file->table.schema, file->groups, cuts->block_count + 1, sizes,
                        &plan->footer, err);
}

struct content *parquet_open(struct merge_plan *plan, const struct parquet_table *table,
                             struct error *err)
{
    struct cuts cuts = {0};
    int result = cuts_choose_by_records(&cuts, plan, table->schema->row_size, err);
    const size_t size =
        sizeof(struct parquet_file) + (cuts.block_count + 1) * sizeof(struct group_shape);
    struct parquet_file *file = calloc(1, size);
    uint64_t *sizes = array_new(cuts.block_count + 1, sizeof *sizes);
    if (result == 0 && (!file || !sizes))
        result = FAIL_MEMORY(err);
    if (result == 0) {
        file->encoder = (struct block_encoder){encode_group, size};
        file->table = *table;
        result = lay_out(file, plan, &cuts, sizes, err);
    }
    struct content *content = NULL;
    if (result == 0) {
        content = merge_open_encoded(plan, &cuts, &file->encoder, sizes, err);
    } else {
        merge_plan_release(plan);
        cuts_release(&cuts);
        free(file);
    }
    free(sizes);
    return content;
}
