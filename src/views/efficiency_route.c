/* critical-path.tsv, rendered in blocks. */
#include "views/efficiency_views.h"

#include "base/hash.h"
#include "base/table.h"

#include <stdlib.h>

enum {
    LEGS_IN_A_BLOCK = 2048
};

struct route_table {
    struct content content;
    const struct efficiency *efficiency; /* pinned */
    ARRAY(uint64_t) ends;                /* of each block */
};

struct block_request {
    const struct efficiency *efficiency;
    size_t index;
};

static int render_block(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct block_request *request = arg;
    const struct efficiency *efficiency = request->efficiency;
    struct buf *out = value;
    struct leg legs[LEGS_IN_A_BLOCK];
    const uint64_t first = (uint64_t)request->index * LEGS_IN_A_BLOCK;
    const size_t count = MIN(efficiency->leg_count - first, LEGS_IN_A_BLOCK);
    if (efficiency_legs(efficiency, first, count, legs, err) < 0)
        return error_code(err);
    if (first == 0)
        buf_text(out, "start_ns\tend_ns\tworker\n");
    for (size_t i = 0; i < count; i++) {
        cell_i64(out, legs[i].start);
        cell_i64(out, legs[i].end);
        cell_text(out, worker_name(efficiency->timeline->trace->workers[legs[i].worker].id).text);
        row_end(out);
    }
    *cost = out->capacity;
    return buf_check(out, err);
}

static void release_block(void *value)
{
    buf_release(value);
}

static int measure_blocks(struct route_table *table, struct error *err)
{
    struct block_request request = {table->efficiency, 0};
    struct buf block = {0};
    uint64_t end = 0;
    int status = 0;
    do {
        size_t cost;
        block.size = 0;
        status = render_block(&block, &request, &cost, err);
        end += block.size;
        table->content.fingerprint = hash_bytes(table->content.fingerprint, block.data, block.size);
        if (status == 0 && !ARRAY_PUSH(&table->ends, end))
            status = FAIL_MEMORY(err);
    } while (status == 0 &&
             (uint64_t)++request.index * LEGS_IN_A_BLOCK < table->efficiency->leg_count);
    buf_release(&block);
    return status;
}

static int route_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    const struct route_table *table = (const struct route_table *)content;
    *size = table->ends.items[table->ends.count - 1];
    return 0;
}

static int route_piece(struct content *content, uint64_t offset, struct piece *piece,
                       struct error *err)
{
    static const struct memo_type block_type = {sizeof(struct buf), render_block, release_block};
    const struct route_table *table = (const struct route_table *)content;
    size_t at;
    BISECT(at, table->ends.count, table->ends.items[at] <= offset);
    *piece = (struct piece){STR(""), NULL};
    if (at == table->ends.count)
        return 0;
    const struct block_request request = {table->efficiency, at};
    const struct buf *block = memo_get(table->efficiency->timeline->scope.env->blocks, &block_type,
                                       hash_u64(content->fingerprint, at), &request, NULL, err);
    if (!block)
        return error_code(err);
    const uint64_t start = at ? table->ends.items[at - 1] : 0;
    *piece = (struct piece){str_from(buf_str(block), offset - start), block};
    return 0;
}

static void route_close(struct content *content)
{
    struct route_table *table = (struct route_table *)content;
    memo_put(table->efficiency);
    free(table->ends.items);
    free(table);
}

struct content *efficiency_route_table(const struct efficiency *efficiency, struct error *err)
{
    static const struct content_ops ops = {route_size, route_piece, route_close};
    struct route_table *table = malloc(sizeof *table);
    if (!table) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *table = (struct route_table){.content.ops = &ops, .efficiency = memo_hold(efficiency)};
    if (measure_blocks(table, err) == 0)
        return &table->content;
    route_close(&table->content);
    return NULL;
}
