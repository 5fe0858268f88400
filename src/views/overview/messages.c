#include "views/overview/messages.h"

#include "analysis/scope.h"
#include "views/svg/heatmap.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_row(struct table *out, const struct traffic *traffic)
{
    table_u64(out, traffic->sender);
    table_u64(out, traffic->receiver);
    table_u64(out, traffic->count);
    table_i64_if(out, traffic->bytes >= 0, traffic->bytes);
    table_end_row(out);
}

int messages_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"sender", COLUMN_U64},
                                            {"receiver", COLUMN_U64},
                                            {"count", COLUMN_U64},
                                            {"bytes", COLUMN_I64},
                                            {0}};
    const struct overview *overview = table_keep(out, scope_overview(scope, err));
    if (!overview)
        return error_code(err);
    table_columns(out, columns);
    struct traffics traffics = {0};
    int result = 0;
    for (uint64_t sender; result == 0 && table_next_part(out, overview->rank_count, &sender);) {
        result = overview_traffic(overview, sender, &traffics, err);
        for (size_t i = 0; result == 0 && i < traffics.count; i++)
            add_row(out, &traffics.items[i]);
    }
    free(traffics.items);
    return result;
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

static bool note_traffic(void *arg, const struct traffic *traffic)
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
    const int result = overview_visit(overview, note_traffic, matrix, err);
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
