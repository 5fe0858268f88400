#include "views/messages.h"

#include "base/hash.h"
#include "base/table.h"
#include "views/heatmap.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BLOCK_SIZE = 256 * 1024
};

/* The rows of some senders. */
struct block {
    size_t first, end; /* indexes of ranks */
    uint64_t offset, size;
};

struct table {
    struct content content;
    const struct overview *overview; /* pinned */
    ARRAY(struct block) blocks;
    uint64_t size;
};

/* Takes senders from `first` on until the block is full, and sets its `end`. */
static int render_block(const struct overview *overview, struct block *block, struct buf *out,
                        struct error *err)
{
    struct traffics traffics = {0};
    int result = 0;
    if (block->offset == 0)
        buf_text(out, "sender\treceiver\tcount\tbytes\n");
    for (block->end = block->first;
         result == 0 && block->end < overview->rank_count && out->size < BLOCK_SIZE; block->end++) {
        result = overview_traffic(overview, block->end, &traffics, err);
        for (size_t i = 0; result == 0 && i < traffics.count; i++) {
            cell_u64(out, traffics.items[i].sender);
            cell_u64(out, traffics.items[i].receiver);
            cell_u64(out, traffics.items[i].count);
            if (traffics.items[i].bytes < 0)
                cell_unknown(out);
            else
                cell_i64(out, traffics.items[i].bytes);
            row_end(out);
        }
    }
    free(traffics.items);
    return result < 0 ? result : buf_check(out, err);
}

struct block_request {
    const struct overview *overview;
    struct block block;
};

static int build_block(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct block_request request = *(const struct block_request *)arg;
    *cost = request.block.size;
    return render_block(request.overview, &request.block, value, err);
}

static void release_block(void *value)
{
    buf_release(value);
}

static int table_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct table *)content)->size;
    return 0;
}

static int compare_offset(const void *key, const void *item)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct block *block = item;
    return offset < block->offset ? -1 : offset - block->offset >= block->size;
}

static int table_piece(struct content *content, uint64_t offset, struct piece *piece,
                       struct error *err)
{
    static const struct memo_type type = {sizeof(struct buf), build_block, release_block};
    const struct table *table = (const struct table *)content;
    const struct block *block =
        bsearch(&offset, table->blocks.items, table->blocks.count, sizeof *block, compare_offset);
    *piece = (struct piece){STR(""), NULL};
    if (!block)
        return 0;
    const struct block_request request = {table->overview, *block};
    const struct buf *bytes =
        memo_get(table->overview->timeline->scope.env->blocks, &type,
                 hash_u64(content->fingerprint, block->offset), &request, NULL, err);
    if (!bytes)
        return error_code(err);
    *piece = (struct piece){str_from(buf_str(bytes), offset - block->offset), bytes};
    return 0;
}

static void table_close(struct content *content)
{
    struct table *table = (struct table *)content;
    memo_put(table->overview);
    free(table->blocks.items);
    free(table);
}

static int measure(struct table *table, struct error *err)
{
    struct buf text = {0};
    struct block block = {0};
    int result;
    do {
        text.size = 0;
        block = (struct block){.first = block.end, .offset = table->size};
        result = render_block(table->overview, &block, &text, err);
        block.size = text.size;
        if (result == 0 && !ARRAY_PUSH(&table->blocks, block))
            result = FAIL_MEMORY(err);
        table->size += text.size;
        table->content.fingerprint = hash_bytes(table->content.fingerprint, text.data, text.size);
    } while (result == 0 && block.end < table->overview->rank_count);
    buf_release(&text);
    return result;
}

struct content *messages_table_open(const struct overview *overview, struct error *err)
{
    static const struct content_ops ops = {table_size, table_piece, table_close};
    struct table *table = malloc(sizeof *table);
    if (!table) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *table = (struct table){{&ops}, memo_hold(overview)};
    if (measure(table, err) == 0)
        return &table->content;
    table_close(&table->content);
    return NULL;
}

struct matrix {
    struct map places;     /* by rank: its index in `ranks` */
    ARRAY(uint32_t) ranks; /* the selected ones, and those they sent to; ascending */
    struct traffic total;
    bool by_count; /* bytes would hide a pair */
    struct heatmap map;
};

static bool note_rank(struct matrix *matrix, uint32_t rank)
{
    return map_find(&matrix->places, rank) ||
           (map_put(&matrix->places, rank) && ARRAY_PUSH(&matrix->ranks, rank));
}

static bool survey(void *arg, const struct traffic *traffic)
{
    struct matrix *matrix = arg;
    traffic_add(&matrix->total, traffic->count, traffic->bytes);
    matrix->by_count |= traffic->bytes <= 0;
    return note_rank(matrix, traffic->receiver);
}

static bool plot(void *arg, const struct traffic *traffic)
{
    struct matrix *matrix = arg;
    heatmap_add(&matrix->map, *map_find(&matrix->places, traffic->sender),
                *map_find(&matrix->places, traffic->receiver),
                matrix->by_count ? (double)traffic->count : (double)traffic->bytes);
    return true;
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int find_ranks(const struct overview *overview, struct matrix *matrix, struct error *err)
{
    for (size_t i = 0; i < overview->rank_count; i++)
        if (!note_rank(matrix, overview_rank(overview, i)))
            return FAIL_MEMORY(err);
    const int result = overview_visit(overview, survey, matrix, err);
    array_sort(matrix->ranks.items, matrix->ranks.count, sizeof(uint32_t), compare_ranks);
    for (size_t i = 0; i < matrix->ranks.count; i++)
        *map_find(&matrix->places, matrix->ranks.items[i]) = i;
    return result;
}

int messages_svg(const struct overview *overview, struct buf *out, struct error *err)
{
    struct matrix matrix = {0};
    struct buf subtitle = {0};
    int result = find_ranks(overview, &matrix, err);
    buf_printf(&subtitle, "%" PRIu64 " point-to-point message%s", matrix.total.count,
               matrix.total.count == 1 ? "" : "s");
    if (matrix.total.bytes > 0)
        buf_printf(&subtitle, ", %s in all", human_bytes((double)matrix.total.bytes).text);
    matrix.map = (struct heatmap){
        .title = matrix.by_count || !matrix.total.count ? "Messages sent" : "Bytes sent",
        .subtitle = buf_cstr(&subtitle),
        .if_empty = "The trace records no send here. Collectives are calls, not messages.",
        .rows = {"sender", matrix.ranks.count, matrix.ranks.items},
        .columns = {"receiver", matrix.ranks.count, matrix.ranks.items},
        .format = matrix.by_count ? human_count : human_bytes};
    if (result == 0)
        result = overview_visit(overview, plot, &matrix, err);
    if (result == 0)
        heatmap_svg(&matrix.map, out);
    out->failed |= subtitle.failed;
    buf_release(&subtitle);
    heatmap_release(&matrix.map);
    map_release(&matrix.places);
    free(matrix.ranks.items);
    return result;
}
