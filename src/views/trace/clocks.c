#include "views/trace/view.h"

#include "analysis/scope.h"

int clocks_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const char *const sources[] = {"marks", "collectives", "messages", "none"};
    static const struct column columns[] = {
        {"rank", COLUMN_U64}, {"shift_ns", COLUMN_I64}, {"source"}, {0}};
    const struct timeline *timeline = table_keep(out, scope_timeline(scope, err));
    if (!timeline)
        return error_code(err);
    table_columns(out, columns);
    for (size_t i = 0; i < timeline->clocks->rank_count; i++) {
        const struct rank_clock *clock = &timeline->clocks->ranks[i];
        if (!selection_has_rank(&timeline->selection, clock->rank))
            continue;
        table_u64(out, clock->rank);
        table_i64(out, ticks_to_ns(clock->shift, 0, timeline->trace->tick));
        table_text(out, sources[clock->source]);
        table_end_row(out);
    }
    return 0;
}
